"""Small text files, as people's editors save them."""

from pathlib import Path

import charset_normalizer

MAX_FILE_BYTES = 100_000


def read_text(path: Path) -> str:
    """The file's text, or a ValueError that says why it has none."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{path.name} is too large: the limit is {MAX_FILE_BYTES:,} bytes.")
    text = charset_normalizer.from_bytes(
        data, threshold=10, cp_isolation=["utf_8", "utf_16", "cp1252"], enable_fallback=False
    ).best()
    if text is None or "\0" in str(text):
        raise ValueError(f"{path.name} is not a text file. Save it as plain text.")
    return "\n".join(str(text).splitlines())
