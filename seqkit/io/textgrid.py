"""Praat's TextGrids. Both text forms are read, in any encoding that Praat writes, and the long one is written."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from seqkit.errors import InputError
from seqkit.io.ctm import Span
from seqkit.io.files import AnyPath, display_name, open_input

# As in Praat, only strings, <flags> and numbers that stand alone count. All else, such as `xmin =`, is comment.
_VALUE = re.compile(
    r'(?=["<!\d+.-])'  # passes quickly over what cannot begin any of these
    r'(?:"(?P<string>[^"]*(?:""[^"]*)*)"|<(?P<flag>\w+)>|![^\n]*'
    r"|(?<![^\s=])(?P<number>[-+]?(?:\d++\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)(?![^\s!]))",
    re.ASCII,
)
_RESAVE = "open it in Praat and choose `Save as text file`"


class Tier(NamedTuple):
    name: str
    spans: list[Span]  # in order of time; a point starts where it ends
    points: bool = False


class TextGrid(NamedTuple):
    start: float  # seconds
    end: float
    tiers: list[Tier]


class _Values:
    def __init__(self, text: str, name: str) -> None:
        self._text, self._name, self._at = text, name, 0
        self._matches = (match for match in _VALUE.finditer(text) if match.lastgroup)

    def take(self, kind: str, what: str) -> str:
        if (match := next(self._matches, None)) is None:
            raise InputError(f"{self._name} ends where {what} should follow; copy the file again")
        self._at = match.start()
        if match.lastgroup != kind:
            raise self.error(f"{what} should follow, but there is `{match[0][:40]}`")
        return match[kind]

    def string(self, what: str) -> str:
        return self.take("string", what).replace('""', '"')

    def time(self) -> float:
        return float(self.take("number", "a time in seconds")[:40])

    def count(self, what: str) -> int:
        if not (number := self.take("number", f"the number of {what}")).isdecimal() or len(number) > 9:
            raise self.error(f"there cannot be {number[:40]} {what}")
        return int(number)

    def finish(self) -> None:
        if match := next(self._matches, None):
            self._at = match.start()
            raise self.error("more follows than the sizes above announce")

    def error(self, problem: str) -> InputError:
        line = self._text.count("\n", 0, self._at) + 1
        return InputError(f"{self._name}:{line}: {problem}; mend the line, or {_RESAVE}")


def read_textgrid(path: AnyPath) -> TextGrid:
    with open_input(path) as file:
        return parse_textgrid(file.read(), display_name(path))


def parse_textgrid(data: bytes, name: str) -> TextGrid:
    """`name` stands for the file in messages."""
    text = re.sub("\r\n?", "\n", _decoded(data, name))
    if not re.match(r'\s*(File type\s*=\s*)?"ooTextFile[^"]*"\s*(Object class\s*=\s*)?"TextGrid"', text):
        raise InputError(f"{name} is no TextGrid in Praat's long or short text form. If it is in another, {_RESAVE}")
    values = _Values(text, name)
    values.string("the file type"), values.string("the object class")
    start, end = values.time(), values.time()
    count = values.count("tiers") if values.take("flag", "<exists>") == "exists" else 0
    grid = TextGrid(start, end, [_tier(values) for _ in range(count)])
    values.finish()
    return grid


def _decoded(data: bytes, name: str) -> str:
    wide = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        if wide:
            raise InputError(f"{name} is cut off or damaged UTF-16; copy the file again") from None
        return data.decode("latin-1")  # the third encoding that Praat writes


def _tier(values: _Values) -> Tier:
    if (kind := values.string("a tier's class")) not in ("IntervalTier", "TextTier"):
        raise values.error(f"a tier is an IntervalTier or a TextTier, not a '{kind[:40]}'")
    name, points, spans = values.string("a tier's name"), kind == "TextTier", []
    values.time(), values.time()
    for _ in range(values.count("points" if points else "intervals")):
        start = values.time()
        if (end := start if points else values.time()) < start:
            raise values.error(f"an interval runs backwards, from {start:g} to {end:g} s")
        spans.append(Span(values.string("a label in quotes"), start, end))
    return Tier(name, sorted(spans, key=lambda span: span.start), points)


def encode_textgrid(grid: TextGrid) -> bytes:
    """The long form, in UTF-8. Time between a tier's spans becomes empty intervals."""
    limits = [f"xmin = {_number(grid.start)} ", f"xmax = {_number(grid.end)} "]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *limits]
    lines += ["tiers? <exists> ", f"size = {len(grid.tiers)} ", "item []: "]
    for number, tier in enumerate(grid.tiers, 1):
        kind, items = ("TextTier", "points") if tier.points else ("IntervalTier", "intervals")
        spans = tier.spans if tier.points else list(_tiling(tier.spans, grid.start, grid.end))
        head = [f'class = "{kind}" ', f"name = {_quoted(tier.name)} ", *limits, f"{items}: size = {len(spans)} "]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in head)]
        for i, (label, start, end) in enumerate(spans, 1):
            if tier.points:
                fields = [f"number = {_number(start)} ", f"mark = {_quoted(label)} "]
            else:
                fields = [f"xmin = {_number(start)} ", f"xmax = {_number(end)} ", f"text = {_quoted(label)} "]
            lines.append("\n            ".join([f"        {items} [{i}]:", *fields]))
    return "\n".join([*lines, ""]).encode(errors="replace")


def _tiling(spans: list[Span], start: float, end: float) -> Iterator[Span]:
    """Praat needs intervals that have a length, and that meet exactly. Of two that overlap, the later gives way."""
    for span in spans:
        begin, stop = max(span.start, start), min(span.end, end)
        if stop > begin:
            if begin > start:
                yield Span("", start, begin)
            yield Span(span.label, begin, start := stop)
    if start < end:
        yield Span("", start, end)


def _number(seconds: float) -> str:
    text = repr(float(seconds))
    return (f"{seconds:.20f}".rstrip("0") + "0" if "e" in text else text).removesuffix(".0")  # praatio reads no 1e-05


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
