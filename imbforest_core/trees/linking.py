"""Have LLVM optimise and translate a kernel once, as a whole, which halves its time to compile.

Left alone, Numba makes machine code of every helper, and then again inside each of its callers.
The methods replaced here are private, so any version of Numba but those tried is left alone.
"""

from types import SimpleNamespace
from typing import Any

import numba
from numba.core import codegen
from numba.core.compiler import Compiler

TRIED = (0, 62), (0, 68)
_Library: Any = getattr(codegen, "JITCodeLibrary", object)


class _HelperLibrary(_Library):
    """Only ever linked into a kernel, so it has no machine code and no address."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, _name: str) -> int:
        self._ensure_finalized()
        return 0


class _KernelLibrary(_Library):
    def add_ir_module(self, module: Any) -> None:
        # The entry from Python is long, since it unpacks every array, and runs once for a batch.
        for function in module.functions if module.name == "wrapper" else ():
            if not function.is_declaration:
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        """As the kernel's alone, helpers lose the arguments that they do not use."""
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        super()._optimize_final_module()


def _compiling_into(library: Any) -> type:
    class Linked(Compiler):
        def define_pipelines(self) -> Any:
            if numba.version_info.short in TRIED:
                self.state.library = library(self.state.targetctx.codegen(), "engine")
                self.state.library.enable_object_caching()
            return super().define_pipelines()

    return Linked


AS_HELPER, AS_KERNEL = _compiling_into(_HelperLibrary), _compiling_into(_KernelLibrary)
