"""Compiled loops that start fast (`kernel`), SIMD vectors for them (`lanes`), and the thread pool (`threads`)."""

from seqkit.native.kernels import kernel

__all__ = ["kernel"]
