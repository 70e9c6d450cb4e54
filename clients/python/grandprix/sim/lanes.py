"""A row of floats as one value, which compiled code keeps in the processor's widest registers."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import models, register_model

from grandprix.sim.compiling import instruction

Lanes = Any

# LLVM takes a vector apart unless its width is a power of two, so a row is several of these.
_PIECE = ir.VectorType(ir.FloatType(), 32)
_ZERO = _PIECE(None)
_FAST = ("reassoc", "contract", "nsz", "nnan")


class _Lanes(numba.types.Type):
    def __init__(self, width: int) -> None:
        self.pieces = range(width // _PIECE.count)
        super().__init__(f"lanes({width})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        pieces = ir.ArrayType(_PIECE, len(lanes.pieces))
        super().__init__(manager, lanes, pieces)  # type: ignore[no-untyped-call]


@instruction
def zeros(_: Any, width: Any) -> Any:
    lanes = _Lanes(width.literal_value)
    return lanes(width), lambda context, *_: context.get_value_type(lanes)(None)


@instruction
def load(_: Any, floats: Any, width: Any) -> Any:
    """The first so many numbers of an array of float32: a multiple of 32."""
    lanes = _Lanes(width.literal_value)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        start = _start_of(context, builder, floats, args[0], _PIECE)
        places = (cgutils.gep(builder, start, piece) for piece in lanes.pieces)
        return _joined(builder, [builder.load(place, align=4) for place in places])

    return lanes(floats, width), emit


@instruction
def store(_: Any, floats: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        start = _start_of(context, builder, floats, args[0], _PIECE)
        for number, [piece] in enumerate(_pieces(builder, args[1])):
            builder.store(piece, cgutils.gep(builder, start, number), align=4)

    return numba.void(floats, lanes), emit


@instruction
def plus(_: Any, lanes: Any, factor: Any, others: Any) -> Any:
    """lanes + factor * others"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        index = ir.IntType(32)
        first = builder.insert_element(_ZERO, args[1], index(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(index, _PIECE.count)(None))
        sums = [
            builder.fadd(piece, builder.fmul(factors, other, flags=_FAST), flags=_FAST)
            for piece, other in _pieces(builder, args[0], args[2])
        ]
        return _joined(builder, sums)

    return lanes(lanes, numba.float32, lanes), emit


@instruction
def where_positive(_: Any, tests: Any, lanes: Any) -> Any:
    """The lanes whose test is above 0, and 0 for the others."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        kept = [
            builder.select(builder.fcmp_ordered(">", test, _ZERO), piece, _ZERO)
            for test, piece in _pieces(builder, *args)
        ]
        return _joined(builder, kept)

    return lanes(lanes, lanes), emit


@instruction
def positives(_: Any, lanes: Any) -> Any:
    """Of 32 lanes, the set of those above 0."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        [[piece]] = _pieces(builder, *args)
        above = builder.bitcast(builder.fcmp_ordered(">", piece, _ZERO), ir.IntType(_PIECE.count))
        return builder.zext(above, ir.IntType(64))

    return numba.int64(lanes), emit


@instruction
def dot(_: Any, lanes: Any, others: Any) -> Any:
    """Of 32 lanes."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        [pair] = _pieces(builder, *args)
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _PIECE])
        add_up = builder.module.declare_intrinsic("llvm.vector.reduce.fadd.v32f32", fnty=kind)
        return builder.call(add_up, [ir.FloatType()(0), builder.fmul(*pair)], fastmath=_FAST)

    return numba.float32(lanes, lanes), emit


@instruction
def unequal(_: Any, numbers: Any, others: Any) -> Any:
    """Of the first 64 places in two arrays of uint16, the set of those where they differ."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(16), 64)
        both = [
            builder.load(_start_of(context, builder, kind, array, vector), align=2)
            for kind, array in zip(signature.args, args, strict=True)
        ]
        return builder.bitcast(builder.icmp_unsigned("!=", *both), ir.IntType(64))

    return numba.int64(numbers, others), emit


def _start_of(context: Any, builder: Any, kind: Any, array: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, vector.as_pointer())


def _pieces(builder: Any, *rows: Any) -> list[list[Any]]:
    """The rows' first pieces, then their second ones, and so on."""
    return [[builder.extract_value(row, n) for row in rows] for n in range(rows[0].type.count)]


def _joined(builder: Any, pieces: list[Any]) -> Any:
    return cgutils.pack_array(builder, pieces)
