"""The LLVM instructions behind `lanes`. This imports numba, so only a first run comes here."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

from seqkit.native.lanes import WIDTH

_I32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(_I32, WIDTH)


class _LanesType(types.Type):
    pass


LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def numba_type(name: str) -> Any:
    context = cpu_target.typing_context
    context.refresh()
    return context.resolve_value_type(globals()[name])


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == LANES:
        return value
    first = builder.insert_element(_FLOATS(ir.Undefined), context.cast(builder, value, kind, types.float32), _I32(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any = _FLOATS) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    start = context.cast(builder, args[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())


def _holds(array: Any, dtype: Any = types.float32) -> bool:
    return isinstance(array, types.Array) and array.dtype == dtype and array.layout == "C"


def _call(builder: Any, name: str, result: Any, *args: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{WIDTH}f32"), args, **options)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return (LANES(array, start), generate) if _holds(array) else None


@intrinsic
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return (types.none(array, start, LANES), generate) if _holds(array) and array.mutable else None


@intrinsic
def add_to(_: Any, array: Any, start: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        doubles = ir.VectorType(ir.DoubleType(), WIDTH)
        address = _address(context, builder, signature, args, doubles)
        builder.store(builder.fadd(builder.load(address, align=8), builder.fpext(args[2], doubles)), address, align=8)

    return (types.none(array, start, LANES), generate) if _holds(array, types.float64) and array.mutable else None


@intrinsic
def prefetch(_: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *map(_I32, (0, 3, 1))]
        )

    return types.none(array, types.intp), generate


def _unary(emit: Callable, result: Any = LANES) -> Any:
    @intrinsic
    def primitive(_: Any, x: Any) -> Any:
        return result(x), lambda context, builder, _, args: emit(builder, _vector(context, builder, args[0], x))

    return primitive


def _binary(emit: Callable) -> Any:
    @intrinsic
    def primitive(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return emit(builder, _vector(context, builder, args[0], a), _vector(context, builder, args[1], b))

        return LANES(a, b), generate

    return primitive


def _power_of_two(builder: Any, n: Any) -> Any:
    biased = builder.add(builder.fptosi(n, _INTEGERS), _INTEGERS([127] * WIDTH))
    return builder.bitcast(builder.shl(biased, _INTEGERS([23] * WIDTH)), _FLOATS)


def _binary_exponent(builder: Any, x: Any) -> Any:
    biased = builder.lshr(builder.bitcast(x, _INTEGERS), _INTEGERS([23] * WIDTH))
    return builder.sitofp(builder.sub(biased, _INTEGERS([127] * WIDTH)), _FLOATS)


def _total(builder: Any, x: Any) -> Any:
    return _call(builder, "llvm.vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0), x, fastmath=("reassoc",))


fill = _unary(lambda builder, x: x)
floor = _unary(lambda builder, x: _call(builder, "llvm.floor", _FLOATS, x))
total = _unary(_total, types.float32)
power_of_two = _unary(_power_of_two)
binary_exponent = _unary(_binary_exponent)
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _define_operator(name: str, instruction: str) -> None:
    # A flag of our own keeps numba from adding "reassoc", so sums are taken in the order written.
    primitive = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    def implement(a, b):  # type: ignore[no-untyped-def]  # numba wants the same signature as the lambda's
        return (lambda a, b: primitive(a, b)) if LANES in (a, b) else None

    for function in (getattr(operator, name), getattr(operator, "i" + name)):
        overload(function, jit_options={"forceinline": True})(implement)


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define_operator(_name, _instruction)
