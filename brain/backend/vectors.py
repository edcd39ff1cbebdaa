"""Sixteen floats as one value, for compiled code. LLVM maps it onto the CPU's vector registers.

Numba vectorizes only long loops, and a convolution's 16 filters make a short one. After an edit
here, delete this folder's __pycache__: Numba does not see that patches.py depends on it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # a caller leaves out the first argument
WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: types.Type) -> None:
        super().__init__(manager, kind, _VECTOR)


_vector = _VectorType("vector")


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """That row of a contiguous float32 array, taken as rows of 16. Nothing is checked."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_row_pointer(context, builder, *call), align=4)

    return _vector(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments), align=4)

    return types.void(array, types.int64, _vector), emit


@intrinsic
def filled(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _vector(types.float32), emit


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return _vector(_vector, _vector), lambda _, builder, __, pair: builder.fadd(*pair)


def _chooser(comparison: str) -> Callable[..., Any]:
    @intrinsic
    def choose(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, four: Any) -> Any:
            return builder.select(builder.fcmp_unordered(comparison, *four[:2]), *four[2:])

        return _vector(*[_vector] * 4), emit

    return choose


# Float by float: `then if a > b else otherwise`. A NaN counts as greater, so that it is passed on.
if_greater, if_equal = _chooser(">"), _chooser("==")


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of a word's lowest 1."""
    return word(word), lambda _, builder, __, given: builder.cttz(*given, ir.IntType(1)(1))
