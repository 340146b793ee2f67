"""English as it is typed, into the words that a reader would say. Punctuation stays, for the phrasing.

The rules run in the order in which they stand here, the particular before the general.
"""

import re
import unicodedata
from collections.abc import Callable
from re import Match

from seqkit.synthesis.text import numbers


def _table(text: str) -> dict[str, str]:
    return dict(item.strip().split(" ", 1) for item in text.split(","))


_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
# A name follows these, so their full stop never ends a sentence.
_TITLES = _table(
    "Mr mister, Mrs missus, Ms miz, Messrs messieurs, Prof professor, Rev reverend, Gen general, Col colonel, "
    "Capt captain, Lt lieutenant, Sgt sergeant, Maj major, Gov governor, Sen senator, Rep representative, "
    "Pres president, Hon honorable, Mt mount, Ft fort, Dr doctor, St saint"
)
_SHORT = _table(
    "Dr drive, St street, Ave avenue, Rd road, Blvd boulevard, Jr junior, Sr senior, Inc incorporated, Ltd limited, "
    "Co company, Corp corporation, Bros brothers, Dept department, dept department, Univ university, etc et cetera, "
    "approx approximately, Apt apartment, Jan January, Feb February, Apr April, Aug August, Sep September, "
    "Sept September, Oct October, Nov November, Dec December, Tue Tuesday, Tues Tuesday, Thu Thursday, "
    "Thurs Thursday, Fri Friday"
)
_LINKS = _table("e.g. for example, i.e. that is, vs. versus, vs versus, cf. compare, w/o without, w/ with")
_BEFORE_NUMBERS = _table(
    "no number, nos numbers, fig figure, vol volume, ch chapter, p page, pp pages, sec section, eq equation, "
    "mar March, jun June, jul July"
)
_UNITS = _table(
    "km/h kilometer per hour, mph mile per hour, km kilometer, cm centimeter, mm millimeter, m meter, mi mile, "
    "ft foot, yd yard, kg kilogram, mg milligram, g gram, lb pound, lbs pound, oz ounce, ml milliliter, "
    "ms millisecond, sec second, min minute, h hour, hr hour, hrs hour, Hz hertz, kHz kilohertz, MHz megahertz, "
    "GHz gigahertz, dB decibel, kB kilobyte, KB kilobyte, MB megabyte, GB gigabyte, TB terabyte, kW kilowatt, "
    "°C degree Celsius, °F degree Fahrenheit, ° degree, ¢ cent"
)
_MONEY = {"$": ("dollar", "cent"), "£": ("pound", "penny"), "€": ("euro", "cent"), "¥": ("yen", "sen")}
_MONEY["₹"] = ("rupee", "paisa")
_PLURALS = {"foot": "feet", "penny": "pence", "yen": "yen"}
_SCALES = _table("k thousand, m million, b billion, bn billion")
_SYMBOLS = _table(
    "& and, % percent, + plus, = equals, @ at, × times, ÷ divided by, ± plus or minus, − minus, ° degrees, "
    "§ section, © copyright, $ dollars, £ pounds, € euros, ≤ at most, ≥ at least, ≈ about, π pi, # hash"
)
_OPERATORS = _table("- minus, * times, x times, / divided by, < is less than, > is greater than")
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_CURRENCY = f"[{''.join(_MONEY)}]"
_START = r"(?<!\d)(?<!\d[.,])"  # of a number
_MONTH = "|".join(_MONTHS)
_NEW_SENTENCE = re.compile(r"""["'”’)\]]*(\s*$|\s+["'“‘(]*[A-Z])""")
_OPENERS = re.compile(r"""["”’)]*(\s*$|\s+["“]?(The|A|An|It|He|She|We|They|I|You|This|That|There|But|And|In|Then)\b)""")

# A function under `@_rule` gives the words for its pattern. It joins `_number_rules`, unless it names `_rules`.
_rules: list[tuple[str, Callable[[Match], str]]] = []
_number_rules: list[tuple[str, Callable[[Match], str]]] = []


def normalize(text: str) -> str:
    """`text` with its numbers, abbreviations and symbols written out."""
    if not text.isascii():
        text = re.sub("[¼-¾⅐-⅞]", r" \g<0>", text).replace("²", " squared").replace("³", " cubed")
        text = unicodedata.normalize("NFKC", re.sub("[™®]", "", text)).replace("⁄", "/")
    for pattern, say in _rules:
        text = re.sub(pattern, say, text)
    if re.search(r"\d", text):  # most text has none, and compiling these takes longer than saying a sentence
        for pattern, say in _number_rules:
            text = re.sub(pattern, say, text)
    return re.sub(_any(_SYMBOLS), lambda match: f" {_SYMBOLS[match[0]]} ", text)


def spelled(letters: str) -> str:
    """Words that name the letters. A lone `a` would be the article."""
    return " ".join("ay" if letter in "aA" else letter for letter in letters if letter.isalpha())


def _rule(pattern: str, rules: list = _number_rules) -> Callable[[Callable[[Match], str]], None]:
    return lambda say: rules.append((pattern, say))


def _any(table: dict) -> str:
    return "|".join(map(re.escape, sorted(table, key=len, reverse=True)))


def _stop(match: Match, sign: re.Pattern = _NEW_SENTENCE) -> str:
    """An abbreviation's full stop, if it also ends the sentence."""
    return "." if match[0].endswith(".") and sign.match(match.string, match.end()) else ""


def _plural(unit: str) -> str:
    head, space, rest = unit.partition(" ")
    return unit if head.endswith("hertz") else _PLURALS.get(head, head + "s") + space + rest


def _counted(amount: str, unit: str) -> str:
    return f"{numbers.number(amount)} {unit if amount == '1' else _plural(unit)}"


@_rule(r"(?<![\w.-])(?:https?://)?((?:[\w.-]+@)?(?:[\w-]+\.)+(?:com|org|net|edu|gov|io|uk)\b(?:/[\w/.-]*\w)?)", _rules)
def _address(match: Match) -> str:
    return match[1].replace(".", " dot ").replace("/", " slash ").replace("www", "w w w")


@_rule(rf"(?<![\w.])(?i:{_any(_LINKS)})(?!\w)", _rules)
def _link(match: Match) -> str:
    return _LINKS.get(match[0].lower(), match[0])


@_rule(rf"\b(?i:({_any(_BEFORE_NUMBERS)}))\. ?(?=\d)|#(?=\d)", _rules)
def _label(match: Match) -> str:
    return _BEFORE_NUMBERS.get((match[1] or "no").casefold(), match[0]) + " "


@_rule(rf"\b({_any(_TITLES)})(\.|\b)(?=\s+[A-Z])|\b(?i:(mr|mrs))\b\.?", _rules)
def _title(match: Match) -> str:
    name, before = match[1] or match[3].title(), match.string[max(0, match.start() - 30) : match.start()]
    is_street = name in _SHORT and re.search(r"[\w,] ([A-Z][a-z]+|\d+\w\w) $", before)
    is_word = not match[2] and name in ("Gen", "Col", "Sen", "Rep", "Hon", "Rev")
    return match[0] if is_street or is_word else _TITLES.get(name, name) + " "


@_rule(rf"\b({_any(_SHORT)})\.|\b(Dr|St|Rd|Blvd|Jr|Sr|Ltd|etc)\b", _rules)
def _short(match: Match) -> str:
    return _SHORT[match[1] or match[2]] + _stop(match)


@_rule(r"(?<![^\W\d])(?:[A-Za-z]\.){2,}|(?<=\bthe )US\b|\bPh\.? ?D\b\.?", _rules)
def _initialism(match: Match) -> str:
    return " " + spelled(match[0]) + _stop(match, _OPENERS)


@_rule(r"(?<![\w'’])[A-HJ-Z]\.(?= [A-Z])|(?<=[a-z] )A(?![\w'’]| [A-Z])", _rules)
def _initial(match: Match) -> str:
    return spelled(match[0]) + _stop(match, _OPENERS)


@_rule(r"\b([A-Z][a-z]+) (?=[IVX]{2}|[IVX]\b)(X{0,3}(?:IX|IV|V?I{0,3}))\b(?!['’][a-z]{1,2}(?<!s))", _rules)
def _roman(match: Match) -> str:
    if (
        match[1] in ("Chapter", "Part", "War", "Act", "Scene", "Book", "Volume", "Section", "Type", "Class")
        and match[2]
    ):
        return f"{match[1]} {numbers.cardinal(numbers.roman(match[2]))}"
    return f"{match[1]} the {numbers.ordinal(str(numbers.roman(match[2])))}" if len(match[2]) > 1 else match[0]


@_rule(r"(?<![\w)])-(?=[$£€]?\.?\d)(?<!--)")
def _minus(match: Match) -> str:
    return " minus "


@_rule(r"(?<=\d )[-*/<>x](?= \d)|(?<=\d)[*x](?=\d)")
def _operator(match: Match) -> str:
    return f" {_OPERATORS[match[0]]} "


@_rule(rf"({_CURRENCY})({_NUMBER})[-–]\1?(?=\d)")
def _price_range(match: Match) -> str:
    return f" {numbers.number(match[2])} to {match[1]}"  # the sign is said once, after the second amount


@_rule(rf"({_CURRENCY}) ?({_NUMBER}|\.\d\d\b)(?: ((?:thousand|[mb]illion|trillion))\b|([kKmMbB]|bn)\b)?")
def _money(match: Match) -> str:
    (unit, small), (whole, _, cents) = _MONEY[match[1]], match[2].partition(".")
    if scale := match[3] or _SCALES.get((match[4] or "").lower()):
        return f" {numbers.number(match[2])} {scale} {_plural(unit)} "
    if len(cents) != 2:
        return f" {_counted(match[2], unit)} "
    parts = [_counted(whole or "0", unit)] if whole not in ("", "0") or not int(cents) else []
    return f" {' and '.join(parts + ([_counted(str(int(cents)), small)] if int(cents) else []))} "


@_rule(r"\b(\d{4})-(\d\d)-(\d\d)\b|\b(\d\d?)/(\d\d?)/(\d{4}|\d\d)\b")
def _date(match: Match) -> str:
    year, month, day = map(int, match.group(1, 2, 3) if match[1] else match.group(6, 4, 5))
    month, day = (day, month) if month > 12 else (month, day)
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return match[0]
    return (
        f"{_MONTHS[month - 1]} {numbers.ordinal(str(day))}, {numbers.year(year) if year > 99 else numbers.pair(year)}"
    )


@_rule(rf"\b({_MONTH}) ([12]\d|3[01]|0?[1-9])\b(?![.,:]\d)|\b([12]\d|3[01]|[1-9]) ({_MONTH})\b")
def _day(match: Match) -> str:
    day = numbers.ordinal(str(int(match[2] or match[3])))
    return f"{match[1]} {day}" if match[1] else f"the {day} of {match[4]}"


@_rule(r"(?<![\w-])(?:\(\d{3}\) ?|(?:1-)?\d{3}[-.])?\d{3}-\d{4}(?![\w-])")
def _telephone(match: Match) -> str:
    groups = re.findall(r"\d+", match[0])
    return match[0] if len(groups) == 2 and groups[1].endswith("00") else ", ".join(map(numbers.digits, groups))


@_rule(rf"{_START}(\d\d?):([0-5]\d):([0-5]\d)(?![\d:])")
def _duration(match: Match) -> str:
    parts = zip(map(int, match.groups()), ("hour", "minute", "second"), strict=True)
    return f" {' '.join(_counted(str(count), unit) for count, unit in parts if count) or 'zero'} "


@_rule(rf"{_START}(?:([01]?\d|2[0-4]):([0-5]\d)(?![\d:])|(1[0-2]|[1-9])(?= ?[apAP][mM]\b))(?: ?([apAP][mM])\b)?")
def _time(match: Match) -> str:
    hour, minutes = int(match[1] or match[3]), numbers.pair(int(match[2] or 0))
    if not minutes and not match[4] and not re.match(" +(ay|p) m", match.string[match.end() : match.end() + 8], re.I):
        minutes = "o'clock" if 1 <= hour <= 12 else "hundred"
    return f" {numbers.cardinal(hour)} {minutes} {spelled(match[4] or '')} "


@_rule(r"(?<=\d)[-–](?=\d)")
def _range(match: Match) -> str:
    return " to "


@_rule(rf"(?<![\d/])(?:(\d{{1,3}}) +)?{_START}(\d\d?)/(\d\d?|100)(?![\d/])(?: ({_any(_UNITS)})(?![\w'’]))?")
def _fraction(match: Match) -> str:
    if not 0 < int(match[2]) < int(match[3]):
        return match[0]
    said = numbers.fraction(int(match[2]), int(match[3]))
    unit = _UNITS.get(match[4])
    if not match[1]:
        return f" {said} of {'an' if unit in ('hour', 'ounce') else 'a'} {unit} " if unit else f" {said} "
    said = f"{numbers.number(match[1])} and {re.sub('^one (?!e)', 'a ', said)}"
    return f" {said} {_plural(unit)} " if unit else f" {said} "


@_rule(rf"{_START}({_NUMBER}) ?({_any(_UNITS)})(?![\w'’])(?:\.(?= [a-z]))?")
def _measure(match: Match) -> str:
    return f" {_counted(match[1], _UNITS[match[2]])} "


@_rule(rf"{_START}({_NUMBER})(?i:st|nd|rd|th)\b")
def _ordinal(match: Match) -> str:
    return " " + numbers.ordinal(match[1])


@_rule(rf"{_START}['’]?(\d{{1,3}}0)['’]?s\b")
def _decade(match: Match) -> str:
    return " " + numbers.plural(numbers.year(int(match[1]))).removeprefix("one ")


@_rule(rf"{_START}\d+(?:\.\d+){{2,}}")
def _version(match: Match) -> str:
    return f" {' point '.join(map(numbers.number, match[0].split('.')))} "


@_rule(rf"{_NUMBER}|(?<![\w.])\.\d+")
def _number(match: Match) -> str:
    is_year = re.fullmatch(r"1[1-9]\d\d|20\d\d", match[0])
    return f" {numbers.year(int(match[0])) if is_year else numbers.number(match[0])} "
