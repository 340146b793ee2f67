"""Figures that describe a table."""

from collections import Counter
from typing import Any

from seqkit.errors import Tally
from seqkit.io.audio import Recording
from seqkit.io.compression import Compressed
from seqkit.io.entries import checked, table_entries
from seqkit.io.files import AnyPath
from seqkit.io.htk import TICKS, HtkMatrix
from seqkit.io.objects import Kind, kind_of
from seqkit.io.specifiers import parse_source


def measure_object(item: Any, kind: Kind | None = None) -> dict[str, Any]:
    """The kind and length of a stored object, and whichever of type, columns, rate and channels it has."""
    header = item.header if isinstance(item, HtkMatrix) else None
    htk = {"htk_kind": header.kind, "frame_shift_ms": 1000 * header.period / TICKS} if header else {}
    found = kind_of(item := checked(item, kind))
    if isinstance(item, Recording):
        rate, channels, samples = item.info()
        return {"kind": found, "length": samples, "rate": rate, "channels": channels}
    if found not in ("matrix", "vector"):
        return {"kind": found, "length": len(item)}
    stored = f"compressed ({item.form.decode().strip()})" if isinstance(item, Compressed) else item.dtype.name
    columns = {"columns": item.shape[1]} if found == "matrix" and item.shape[0] else {}
    return {"kind": found, "length": item.shape[0], "type": stored, **columns, **htk}


def measure_table(spec: AnyPath, kind: Kind | None = None) -> dict[str, dict[str, Any]]:
    """`measure_object` for each key."""
    measures, tally = {}, Tally()
    for entry in table_entries(parse_source(spec, kind), kind):
        with tally.utterance(entry.key):
            measures[entry.key] = entry.load(lambda item: measure_object(item, kind))
    return measures


def summarise(measures: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Totals over `measure_table`. A property that differs among entries is a list, the commonest first."""
    figures: dict[str, Any] = {"entries": len(measures)}
    for name in ("kind", "type", "columns", "htk_kind", "frame_shift_ms", "rate", "channels"):
        if counts := Counter(measure[name] for measure in measures.values() if name in measure):
            values = [value for value, _ in counts.most_common()]
            figures[name] = values if len(values) > 1 else values[0]
    if lengths := [measure["length"] for measure in measures.values()]:
        figures |= {"total_length": sum(lengths), "shortest": min(lengths), "longest": max(lengths)}
    if "rate" in figures:
        figures["seconds"] = sum(each["length"] / each["rate"] for each in measures.values() if "rate" in each)
    return figures
