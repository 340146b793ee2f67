"""Compiled loops that start fast (`kernel`), SIMD vectors for them (`lanes`), and the thread pool (`threads`)."""

from typing import TYPE_CHECKING

__all__ = ["kernel"]

if TYPE_CHECKING:
    from seqkit.native.kernels import kernel
else:

    def __getattr__(name: str) -> object:
        """`kernel` needs numpy, for which commands that use only the threads or the locks should not pay."""
        if name != "kernel":
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        from seqkit.native.kernels import kernel

        return kernel
