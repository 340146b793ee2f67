"""Model files: named arrays in one safetensors file, with JSON for the kind, the format version and the rest."""

import json
import mmap
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name, open_input, open_output
from seqkit.io.signatures import MODEL

_DTYPES = {"BOOL": "?"} | {
    f"{kind.upper()}{8 * size}": f"<{kind}{size}" for kind in "fiu" for size in (1, 2, 4, 8) if (kind, size) != ("f", 1)
}
_FOREIGN = {
    b"<TransitionModel>": "a Kaldi acoustic model. seqkit cannot load it. Train one on the same data directory and "
    "dict folder with `seqkit hmm`; to use a network, see docs/other-models.md",
    b"\xd6\xfd\xb2\x7e": "an OpenFst graph. seqkit needs no graph: give it the lexicon and the ARPA language model "
    "from which the graph was built",
}


class ModelFile(NamedTuple):
    name: str  # for messages
    kind: str
    version: int
    info: dict[str, Any]
    arrays: dict[str, np.ndarray]  # read-only, and memory-mapped where the file allows

    def expect(self, kind: str | None, version: int | None) -> None:
        """Refuse a file of another `kind`, or one that is newer than `version`."""
        if kind not in (None, self.kind):
            raise InputError(
                f"{self.name} is of kind '{self.kind}', but '{kind}' is needed here; check the arguments' order"
            )
        if version is not None and not 1 <= self.version <= version:
            raise InputError(
                f"{self.name} has format version {self.version}, and this seqkit reads up to {version}; upgrade"
            )

    def array(self, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
        """The array `name`, checked to have this type and shape. None stands for any length."""
        found = self.arrays.get(name)
        if found is None or found.dtype != dtype or found.ndim != len(shape):
            raise self.damaged(f"'{name}' is missing or of the wrong type")
        if any(wanted not in (None, length) for wanted, length in zip(shape, found.shape, strict=True)):
            raise self.damaged(f"'{name}' has the wrong shape")
        return found

    def damaged(self, finding: object) -> InputError:
        return _damaged(self.name, finding)

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Report what goes wrong while `info` and `arrays` are interpreted as damage to the file."""
        try:
            yield
        except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
            raise self.damaged(error) from None


def write_model(
    path: AnyPath, kind: str, version: int, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    from safetensors.numpy import save

    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    body = json.dumps({"kind": kind, "version": version, "info": info})
    # One key, since safetensors writes several in an order that changes from run to run.
    metadata = {"seqkit": f'{{"crc32": {_checksum(body, arrays)}, "model": {body}}}'}
    with open_output(path) as file:
        file.write(save(dict(arrays), metadata))


def prefixed(part: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of one part of a model, under names of the form `part.name`."""
    return {f"{part}.{name}": array for name, array in arrays.items()}


def within(part: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The inverse of `prefixed`."""
    return {name.removeprefix(f"{part}."): array for name, array in arrays.items() if name.startswith(f"{part}.")}


def fits(value: Any, form: Any) -> bool:
    """Whether a part of `info` has a form: a type, a list of one form, a dict of forms, or a tuple of alternatives."""
    if isinstance(form, tuple):
        return any(fits(value, choice) for choice in form)
    if isinstance(form, list):
        return isinstance(value, list) and all(fits(item, form[0]) for item in value)
    if isinstance(form, dict):
        return isinstance(value, dict) and all(fits(value.get(name), own) for name, own in form.items())
    return value is None if form is None else type(value) is form


def is_model(start: bytes) -> bool:
    """Whether a file that begins with these bytes (nine or more) is a safetensors file."""
    return bool(MODEL.match(start))


def read_model(path: AnyPath, kind: str | None = None, version: int | None = None) -> ModelFile:
    """Open a model, refusing one that is damaged, of another `kind`, or newer than `version`."""
    with open_input(path) as file:
        return load_model(file, display_name(path), kind, version)


def load_model(file: IO[bytes], name: str, kind: str | None = None, version: int | None = None) -> ModelFile:
    """`read_model` for a stream from `open_input` of which nothing has been read."""
    start = file.peek(64)[:64]  # type: ignore[attr-defined]
    if not is_model(start):
        what = next((text for mark, text in _FOREIGN.items() if mark in start), "not a seqkit model file")
        raise InputError(f"{name} is {what}")
    mappable = hasattr(file, "raw") and os.fstat(file.fileno()).st_size > 0 and file.seekable()
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mappable else file.read()
    try:
        model = _parse(data, name)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        raise _damaged(name, "it is cut off, or its header is unreadable") from None
    model.expect(kind, version)
    return model


def _parse(data: Any, name: str) -> ModelFile:
    # safetensors' own reader copies every array; views of the mapped file let jobs share one copy of a large model.
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    metadata = header.pop("__metadata__", None) or {}
    if "seqkit" not in metadata:
        raise InputError(f"{name} is a safetensors file of another program, not a seqkit model")
    arrays = {}
    for key, entry in header.items():
        dtype, (begin, end) = np.dtype(_DTYPES[entry["dtype"]]), entry["data_offsets"]
        arrays[key] = np.frombuffer(data, dtype, (end - begin) // dtype.itemsize, start + begin).reshape(entry["shape"])
    stored = json.loads(metadata["seqkit"])
    body = stored["model"]
    if _checksum(json.dumps(body), arrays) != stored["crc32"]:
        raise _damaged(name, "its checksum does not match")
    return ModelFile(name, str(body["kind"]), int(body["version"]), dict(body["info"]), arrays)


def _checksum(body: str, arrays: Mapping[str, np.ndarray]) -> int:
    crc = zlib.crc32(body.encode())
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, crc)
    return crc


def _damaged(name: str, finding: object) -> InputError:
    return InputError(f"{name} is damaged ({finding}); copy it again, or make it anew")
