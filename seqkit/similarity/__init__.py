"""Kernel functions, in the sense of kernel methods: inner products in a space that is never written out."""
