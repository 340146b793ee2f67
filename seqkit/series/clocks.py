"""Columns of a spreadsheet that count time or rows: telling them from measurements, and reading their times."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from seqkit.errors import InputError
from seqkit.io.spreadsheet import Sheet
from seqkit.series.sequences import MAX_VALUE

log = logging.getLogger(__name__)

_CALENDAR = re.compile(r"|unnamed: \d+|\.\.\.\d+|date|date ?time|time ?stamp|year|month|day|hour|minute|quarter|week")
# These may also name a measurement, such as a reaction time or a share index, so their values have to agree.
_COUNTER = re.compile(
    r"(elapsed |sample |row |frame )?(t|time|times|timestep|seconds?|secs?|ms|index|idx|i|n|id|#|row|frame|sample|step"
    r"|number|no|nr|epoch|tick|period|trial|run|subject)( .*)?"
)
_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SPELLED = re.compile(rf"(?:(\d\d?)[-. ]*)?({'|'.join(_NAMES)})[a-z]*[-. ]*(?:(\d\d?),? +)?(\d{{4}}|\d\d)\b(.*)", re.I)
_DATE = re.compile(rf"\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d|\d{{4}}-\d\d$|\d+:\d\d|{_SPELLED.pattern}", re.I)
_COMPACT = re.compile(r"(19|20)\d{6}")  # such as 20240131
_PARTS = re.compile(r"(\d{1,4})[-/.](\d{1,2})(?:[-/.](\d{1,4}))?(?:[ T]+(.*))?")
_MONTHS, _SECONDS = {"year": 12, "quarter": 3, "month": 1}, {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
_EVIDENCE = 10  # steps, fewer than which could rise by chance


def is_clock(sheet: Sheet, column: int, order: np.ndarray, within: np.ndarray) -> bool:
    """Whether a column counts time or rows. `order` lists the rows by sequence, and `within` marks steps inside one."""
    title = re.sub(r"[\W_]+", " ", sheet.header[column]).strip().casefold() if sheet.header else None
    if sheet.header and (_CALENDAR.fullmatch(title or "") or _CALENDAR.fullmatch(sheet.header[column].casefold())):
        return True
    if _DATE.match(sheet.rows[0][column].strip()):
        return True
    titled = bool(title and _COUNTER.fullmatch(title))
    if (times := read_times(sheet.subset(order[:2000]), column)) is None:
        return titled
    steps = np.diff(times)[within[: len(times) - 1]]
    if titled and max(np.sum(steps >= 0), np.sum(steps <= 0)) >= 0.8 * len(steps):
        return True
    if titled:
        log.warning("%s is not in order, so it is taken for a measurement; see --time-column", describe(sheet, column))
    if len(steps) < (2 if column == 0 else _EVIDENCE) or not (usual := np.median(steps)):
        return False
    even = np.mean(np.abs(steps - usual) <= 1e-3 * abs(usual)) >= 0.8
    rising = len(steps) >= _EVIDENCE and (steps > 0).all()
    if rising and not even and column:
        log.warning("%s only ever rises; if it is a time, say so with --time-column", describe(sheet, column))
    return bool(even or (rising and column == 0))


def describe(sheet: Sheet, column: int) -> str:
    return f"column {column + 1}" + (f" ({sheet.header[column]})" if sheet.header and sheet.header[column] else "")


def clock_readings(sheet: Sheet, columns: list[int]) -> dict[str, np.ndarray]:
    """The times in these columns, by description. Parts of a date, such as year and month, give one reading in all."""
    readings, parts, months, seconds = {}, {}, np.zeros(len(sheet.rows)), np.zeros(len(sheet.rows))
    for column in columns:
        if (times := read_times(sheet, column)) is None:
            continue
        title, written = sheet.header[column].casefold() if sheet.header else "", sheet.rows[0][column].strip()
        if _DATE.match(written):
            seconds += times
        elif title in _MONTHS:
            months += _MONTHS[title] * (times - 1)
        elif title in _SECONDS:
            seconds += _SECONDS[title] * times
        else:
            readings[describe(sheet, column)] = times
            continue
        parts[describe(sheet, column)] = times
    if len(parts) > 1:
        first_day = np.datetime64("0001-01") + np.nan_to_num(months).clip(0, 1e6).astype(np.int64)
        parts[" with ".join(parts)] = first_day.astype("datetime64[s]").astype(np.float64) + seconds + 0 * months
    if parts:  # one of them alone may already say it all
        best = max(parts, key=lambda name: max((np.diff(parts[name]) > 0).sum(), (np.diff(parts[name]) < 0).sum()))
        readings[best] = parts[best]
    return readings


def read_times(sheet: Sheet, column: int) -> np.ndarray | None:
    """(rows,) numbers, or dates and times of day in seconds. NaN for a blank; None if the column holds other things."""
    known = sheet.present([column])
    if not known.any():
        return None
    sheet, times = sheet if known.all() else sheet.subset(np.flatnonzero(known)), np.full(len(known), np.nan)
    readings = _readings(sheet, column, _iso) if _COMPACT.fullmatch(sheet.rows[0][column].strip()) else []
    try:
        readings = readings or [sheet.numbers([column])[:, 0]]
    except InputError:
        readings = _readings(sheet, column, _iso) or _readings(sheet, column, _time_of_day, _dated, _dated_us)
    if not (readings := [seconds for seconds in readings if (np.abs(seconds) <= MAX_VALUE).all()]):
        return None
    # 01/02/2024 can be read in two ways. The right one moves on more evenly.
    times[known] = min(readings, key=lambda seconds: np.abs(np.diff(seconds)).sum())
    return times


def _readings(sheet: Sheet, column: int, *parsers: Callable[[str], float]) -> list[np.ndarray]:
    found = []
    for parse in parsers:
        with suppress(ValueError, OverflowError):
            found.append(np.array([parse(row[column].strip()) for row in sheet.rows]))
    return found


def _iso(cell: str) -> float:
    moment = datetime.fromisoformat(cell)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _time_of_day(cell: str) -> float:
    if ":" not in cell:
        raise ValueError(cell)
    clock = cell.upper().replace(",", ".")
    parts = [float(part) for part in clock.rstrip(" APM").split(":")]
    if clock.endswith("M"):
        parts[0] = parts[0] % 12 + 12 * clock.endswith("PM")
    return sum(part * unit for part, unit in zip(parts, (3600, 60, 1)[: len(parts)], strict=True))


def _dated(cell: str, month_first: bool = False) -> float:
    if spelled := _SPELLED.fullmatch(cell):  # 5 Jan 2024, or January 5, 2024
        before, name, after, full_year, rest = spelled.groups()
        cell, month_first = f"{before or after or 1}/{_NAMES.index(name.lower()) + 1}/{full_year}{rest}", False
    if not (parts := _PARTS.fullmatch(cell)):
        raise ValueError(cell)
    year, month, day = (int(part or 1) for part in parts.groups()[:3])
    if len(parts[1]) < 4:
        year, month, day = (day, year, month) if month_first else (day, month, year)
    return datetime(year + 2000 * (year < 100), month, day, tzinfo=UTC).timestamp() + _time_of_day(parts[4] or "0:0")


def _dated_us(cell: str) -> float:
    return _dated(cell, month_first=True)
