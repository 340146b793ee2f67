"""Turns a kernel into an object file. This imports numba, so only a first run comes here."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from seqkit.native import linker

# Not numba's whole `fastmath`: that assumes no infinities, and our log of zero is one.
_ARITHMETIC = {"contract", "reassoc", "nsz"}
# How PyArrayObject goes on after Python's header, in numpy's C interface: data, nd, dimensions.
_NDARRAY = ir.LiteralStructType([cgutils.voidptr_t, ir.IntType(32), ir.IntType(64).as_pointer()])


def jit(function: Callable, *, checked: bool, for_python: bool = False) -> Any:
    # Inlining lets LLVM drop the reference counts of arrays, and the copying of NamedTuples, between kernels.
    options = {"fastmath": _ARITHMETIC, "forceinline": not checked, "boundscheck": checked}
    wrappers = {"no_cfunc_wrapper": True, "no_cpython_wrapper": not for_python}  # a quarter of the time to compile
    dispatcher = numba.njit(error_model="numpy", nogil=True, **options, **wrappers)(function)
    # numba would compile a callee once more for every constant that is passed to it.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: resolve(tuple(map(types.unliteral, args)), keywords)
    return dispatcher


def machine_code(dispatcher: Any, args: tuple, name: str) -> bytes:
    """An object file that exports `int64 name(double *result, int64 *words)`, which returns 0 if the kernel raised."""
    argument_types = tuple(numba.typeof(arg) for arg in args)
    dispatcher.compile(argument_types)
    compiled = dispatcher.overloads[argument_types]

    @intrinsic
    def call(_: Any, result: Any, words: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, pointers: Any) -> Any:
            stream = (builder.load(builder.gep(pointers[1], [ir.IntType(64)(i)])) for i in count())
            values = [unpack(context, builder, kind, stream) for kind in argument_types]
            context.add_linking_libs([compiled.library])
            status, value = context.call_internal_no_propagate(builder, compiled.fndesc, compiled.signature, values)
            if (returned := compiled.signature.return_type) is not types.none:
                builder.store(context.cast(builder, value, returned, types.float64), pointers[0])
            return builder.zext(status.is_ok, ir.IntType(64))

        return types.int64(result, words), generate

    entry = numba.cfunc(types.int64(types.CPointer(types.float64), types.CPointer(types.int64)))(
        lambda result, words: call(result, words)
    )
    module = llvm.parse_assembly(entry.inspect_llvm())
    module.link_in(llvm.parse_assembly(rtsys.library.get_llvm_str()))
    for item in (*module.functions, *module.global_variables):
        if item.name == entry.native_name:
            item.name = name
        elif not item.is_declaration:
            item.linkage = "internal"
    machine = llvm.Target.from_default_triple().create_target_machine(opt=3, jit=True, **linker.processor())
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return machine.emit_object(module)


def unpack(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    """Emit the code that rebuilds a value of numba type `kind` from the words that `kernels._flatten` wrote."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [unpack(context, builder, item, words) for item in kind])
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder)
        fields = builder.inttoptr(next(words), _NDARRAY.as_pointer())
        data, _, lengths = cgutils.unpack_tuple(builder, builder.load(fields))
        data = builder.bitcast(data, array.data.type)
        shape = [builder.load(builder.gep(lengths, [ir.IntType(64)(axis)])) for axis in range(kind.ndim)]
        strides = [context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
        for length in reversed(shape):
            strides.insert(0, builder.mul(strides[0], length))
        context.populate_array(array, data=data, shape=shape, strides=strides[1:], itemsize=strides[-1], meminfo=None)
        return array._getvalue()
    if kind == types.float64:
        return builder.bitcast(next(words), ir.DoubleType())
    return context.cast(builder, next(words), types.int64, kind)
