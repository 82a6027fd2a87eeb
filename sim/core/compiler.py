"""Numba's compiler, less the work that it would repeat. Only this file reaches into Numba's internals.

Numba optimizes every function and makes machine code of it, and then does both again within each caller.
Here only the kernels that Python calls get that far, and all that they call is merely linked into them.
tests/test_compiler.py fails if a new Numba takes away any of the savings.
"""

import gc
from typing import Any

from llvmlite.binding import parse_assembly
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack

from sim.core.ahead import prepare

# What callees take from their caller. If that varied, each would be compiled once for each variant.
_INHERITED: Any = Flags()
_INHERITED.nrt, _INHERITED.error_model, _INHERITED.no_cpython_wrapper = True, "numpy", True


class Kernel(CPUDispatcher):
    """Other kernels see its plain function, and so link that in without an entry from Python."""

    @property
    def _numba_type_(self) -> Any:
        return self.typingctx.resolve_value_type(self.py_func)

    def compile(self, signature: Any) -> Any:
        prepare(self)
        return super().compile(signature)


class KernelCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        library_class, was_collecting = codegen._library_class, gc.isenabled()
        codegen._library_class = _Library  # Under Numba's compiler lock, so nobody else's code meets it.
        gc.disable()  # Compiling makes millions of objects, which the collector would scan again and again.
        try:
            return super().compile_extra(function)
        finally:
            codegen._library_class = library_class
            if was_collecting:
                gc.enable()

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.run = ConfigStack().enter(_INHERITED)(pipeline.run)
        return [pipeline]


class _Library(JITCodeLibrary):
    has_entry = False

    def add_ir_module(self, module: Any) -> None:
        self.has_entry |= module.name == "wrapper"
        if module.name != "cfunc_wrapper":  # An entry from C, which Numba gives even to its own helpers.
            super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        if self.has_entry:
            super()._optimize_final_module()
            return
        self._finalized = True
        self._get_module_for_linking()  # Kept for the callers.
        # Numba goes on to store the function's environment in a global, so that much must be loaded.
        names = [each.name for each in self._final_module.global_variables if each.linkage.name == "common"]
        self._final_module = parse_assembly(
            "".join(f'@"{name}" = common global i8* null\n' for name in names)
        )
