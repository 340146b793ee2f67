"""numpy's scalar types as casts inside kernels. To type checkers their results pass for plain numbers."""

from typing import Any

import numpy as np

signed: Any = np.int64
unsigned: Any = np.uint64  # as an index, it spares the check for counting from the end
int32: Any = np.int32
uint32: Any = np.uint32
float32: Any = np.float32

Record = Any  # an element of a structured array; in a kernel its fields are attributes
