# mypy: allow-untyped-decorators
"""SIMD for Numba: a type for one row of a panel, which a kernel keeps in vector registers.

Numba's own loops would store and reload a running sum at every cell of a sparse row.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

COLUMNS = 32
_VECTOR = ir.VectorType(ir.FloatType(), COLUMNS)
_FUSED = ("contract",)  # lets a product and a sum become one instruction


class Lanes(types.Type):  # type: ignore[misc]
    """`COLUMNS` numbers in float32. Arithmetic is by element, and a scalar counts for each."""


_LANES = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, Lanes):
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, COLUMNS)(None))


@intrinsic
def load(typing: Any, panel: Any, row: Any) -> Any:
    """A row of a contiguous float32 panel."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(panel, row), emit


@intrinsic
def store(typing: Any, panel: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(panel, row, _LANES), emit


def _binary(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = zip(signature.args, arguments, strict=True)
            return instruction(builder, *(_vector(context, builder, *each) for each in operands))

        return _LANES(a, b), emit

    return apply


def _define(function: Any, apply: Any) -> None:
    @overload(function)
    def implement(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: apply(a, b)) if _LANES in (a, b) else None


larger = _binary(lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
_define(operator.add, _binary(lambda code, a, b: code.fadd(a, b, flags=_FUSED)))
_define(operator.sub, _binary(lambda code, a, b: code.fsub(a, b, flags=_FUSED)))
_define(operator.mul, _binary(lambda code, a, b: code.fmul(a, b, flags=_FUSED)))
_define(operator.truediv, _binary(lambda code, a, b: code.fdiv(a, b)))
