"""What `compare` does in each run's own process: `train`, and then `eval`."""

import contextlib
import io
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from brain import UserError
from brain.checkpoint.files import replace_file
from brain.checkpoint.run_folder import RunFolder
from brain.logs.run_logs import read_metrics
from runner.commands import evaluate, train
from runner.commands.command import Call, Command
from runner.sweeps.jobs import Order
from runner.sweeps.process import Mailbox
from runner.sweeps.sources import product_digest


@dataclass(frozen=True)
class _OrderedCall(Call):
    """Its settings come from the order, and not from flags and files."""

    order: Order

    def asked(self, given: dict[str, Any]) -> dict[str, Any]:
        return super().asked(given) | self.order.settings


def run(call: Call, box: Mailbox, folder: Path, recordings: Sequence[Path]) -> int:
    parent, fields = json.loads(box.order.read_bytes())
    order = Order(**fields)
    if order.product not in (None, product_digest()):
        raise UserError(
            "The worker's brain/, game/ or runner/ differs from yours, so the comparison would "
            "not be equal. Install the same code on every worker."
        )
    threading.Thread(target=_stop_when_orphaned, args=(parent, box), daemon=True).start()
    box.running.touch()
    try:
        return _train_and_evaluate(call, order, box, folder, recordings)
    finally:
        box.running.unlink(missing_ok=True)


def _train_and_evaluate(
    call: Call, order: Order, box: Mailbox, folder: Path, recordings: Sequence[Path]
) -> int:
    common = f"--dir={folder}", f"--device={order.device}"
    budget = [f"--steps={order.steps}"] if order.steps else []
    if order.minutes:
        budget.append(f"--minutes={max(order.minutes - _minutes_saved(folder), 0.001)}")
    ordered = _OrderedCall(call.script, call.messages, call.stopwatch, order)
    others = f"--seed={order.seed}", "--headless", *(f"--learn-from={path}" for path in recordings)
    status = _invoke(train.COMMAND, ordered, *common, *budget, *others)
    if status or box.stop.exists():
        return status
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        _invoke(evaluate.COMMAND, call, *common, "--json")
    replace_file(box.report, printed.getvalue().splitlines()[-1].encode())
    return 0


def _invoke(command: Command, call: Call, *arguments: str) -> int:
    return command.for_script(call.script).main(arguments, standalone_mode=False, obj=call) or 0


def _minutes_saved(folder: Path) -> float:
    """What a killed run did after its last checkpoint is done again, and does not count."""
    saved, metrics = RunFolder(folder).metadata(), read_metrics(folder)
    return metrics["seconds"][metrics["step"] <= saved.step].max(initial=0) / 60 if saved else 0


def _stop_when_orphaned(parent: int, box: Mailbox) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    box.stop.touch()
