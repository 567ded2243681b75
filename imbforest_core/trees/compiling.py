"""How the engine is compiled, and the few machine-level helpers that all of it shares."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import config, njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from imbforest_core.trees.cache import ENGINE_DIGEST, private_folder
from imbforest_core.trees.linking import AS_HELPER, AS_KERNEL

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]
Word = Any
"""A number in a kernel. There NumPy's and Python's mix freely, which no static type can say."""

signed: Callable[[Any], Word] = np.int64
"""Pass a constant as this: Numba compiles a helper again for each literal it is given."""
unsigned: Callable[[Any], Word] = np.uint64
"""Index with this in a hot loop: Numba tests every signed index for wrapping from the end."""


def known_options(**options: Any) -> dict[str, Any]:
    """Those of Numba's private options that it still has. They buy only speed, so any may go."""
    known = getattr(getattr(njit(lambda: None), "targetdescr", None), "options", None)
    return {name: value for name, value in options.items() if hasattr(known, name)}


# Kernels allocate nothing, so they can do without Numba's runtime, whose atomic reference counts
# would otherwise be updated in the inner loops, and by all threads on the same arrays.
_OPTIONS = {"error_model": "numpy", **known_options(_nrt=False)}
# Entry points from Python and C are a good part of the time to compile, and a helper needs none.
_NO_C_ENTRY = known_options(no_cfunc_wrapper=True)
_INNER = {"pipeline_class": AS_HELPER, **_NO_C_ENTRY, **known_options(no_cpython_wrapper=True)}
_NO_CACHE = (
    "The tree engine has no folder to be kept in, so it is compiled at every start. Set "
    "NUMBA_CACHE_DIR to one that you can write to."
)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    Numba checks a cached function against its own file only, so an upgrade that changed just a
    helper would run stale code. The digest in the name ties the cache to the whole engine.
    """
    function.__qualname__ += f"_{ENGINE_DIGEST}"
    compiled = njit(nogil=True, pipeline_class=AS_KERNEL, **_OPTIONS, **_NO_C_ENTRY)(function)
    try:
        _keep(compiled)
    except (RuntimeError, OSError):
        warnings.warn(_NO_CACHE, stacklevel=1)
    return cast(Function, compiled)


def _keep(compiled: Any) -> None:
    """Numba tries beside the source and then the user's cache folder, or raises RuntimeError."""
    try:
        compiled.enable_caching()
    except RuntimeError:
        config.CACHE_DIR = private_folder()  # type: ignore[attr-defined]
        compiled.enable_caching()


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, into their own code."""
    return cast(Function, njit(forceinline=True, **_OPTIONS, **_INNER)(function))


def routine(function: Function) -> Function:
    """A helper with a hot loop. It stays a function apart, to have the registers to itself."""
    return cast(Function, njit(forceinline=False, **_OPTIONS, **_INNER)(function))


def kernel_ready(values: Array) -> Array:
    """`values` contiguous and writeable, since any other layout would be compiled afresh."""
    return np.require(values, requirements=["C", "W"])


def _count_trailing_zeros(_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return word(word), emit


lowest_set_bit: Any = intrinsic(_count_trailing_zeros)
"""The position of the lowest 1 in a word that is not 0: one machine instruction."""


def _prefetch(_context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer, number = context.get_value_type(types.voidptr), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
        # For reading, into every level of the cache, as data.
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), *map(number, (0, 3, 1))])
        return context.get_dummy_value()

    return types.none(types.uint64), emit


prefetch: Any = intrinsic(_prefetch)
"""Start to bring an address into the cache. It is only a hint, and safe for any address."""


@helper
def draw_below(state: Array, bound: Word) -> Word:
    """A uniform integer below `bound`, by SplitMix64 (Steele, Lea and Flood, 2014).

    `state` is one uint64, advanced in place, so that every tree owns its stream.
    """
    state[0] += unsigned(0x9E3779B97F4A7C15)
    mixed = state[0]
    mixed = (mixed ^ (mixed >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    mixed ^= mixed >> unsigned(31)
    return np.int64(np.int64(mixed >> unsigned(11)) * 2.0**-53 * bound)
