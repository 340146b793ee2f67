"""Writing a table of matrices as a folder of HTK parameter files, one for each key."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from seqkit.io.files import AnyPath, output_folder
from seqkit.io.htk import TICKS, encode_htk, kind_code
from seqkit.io.table_writer import TableWriter

_EXTENSIONS = {"MFCC": ".mfc", "PLP": ".plp", "FBANK": ".fbk"}


@contextmanager
def write_htk_folder(folder: AnyPath, kind: str = "USER", frame_shift: float | None = None) -> Iterator[TableWriter]:
    """The files appear when the block ends without an error. Others in the folder stay.

    `frame_shift` is in seconds. Without it, a matrix from an HTK file keeps its own, and the rest have 10 ms.
    """
    kind_code(kind)
    extension = _EXTENSIONS.get(kind.upper().partition("_")[0], ".htk")

    def put(key: str, matrix: Any) -> None:
        header = getattr(matrix, "header", None)
        data = encode_htk(matrix, kind, frame_shift or (header.period / TICKS if header else 0.01))
        with create(key, extension) as file:
            file.write(data)

    with output_folder(folder) as create:
        yield TableWriter(put, 0)
