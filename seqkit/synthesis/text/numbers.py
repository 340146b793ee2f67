"""Numbers in American English words."""

_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
_ORDINALS |= {"nine": "ninth", "twelve": "twelfth"}
_LONGEST = 15  # digits that still have a name


def cardinal(number: int) -> str:
    for size, name in _SCALES.items():
        if number >= size:
            return f"{cardinal(number // size)} {name}" + (f" {cardinal(number % size)}" if number % size else "")
    if number >= 20:
        return _TENS[number // 10 - 2] + (f" {_SMALL[number % 10]}" if number % 10 else "")
    return _SMALL[number]


def digits(text: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in text if digit.isdecimal())


def number(text: str) -> str:
    """A number as it is typed, such as 1,234.50 or .5. Codes such as 007 are read digit by digit."""
    whole, _, fraction = text.replace(",", "").partition(".")
    is_code = len(whole) > (_LONGEST if "," in text else 9) or (len(whole) > 1 and int(whole[0]) == 0)
    said = digits(whole) if is_code or not whole else cardinal(int(whole))
    return f"{said} point {digits(fraction)}".strip() if fraction else said


def ordinal(text: str) -> str:
    head, space, last = number(text).rpartition(" ")
    return head + space + _ORDINALS.get(last, last[:-1] + "ieth" if last.endswith("y") else last + "th")


def year(value: int) -> str:
    """In pairs, as in nineteen oh eight; but two thousand eight."""
    if value < 1000 or value % 1000 < 10:
        return cardinal(value)
    return f"{cardinal(value // 100)} {pair(value % 100) or 'hundred'}"


def pair(value: int) -> str:
    """The last two digits of a year or a time of day. Nothing for 00."""
    return cardinal(value) if value >= 10 else f"oh {cardinal(value)}" if value else ""


def fraction(above: int, below: int) -> str:
    if below == 2:
        return f"{cardinal(above)} {'half' if above == 1 else 'halves'}"
    part = "quarter" if below == 4 else ordinal(str(below)).removeprefix("one ")
    return f"{cardinal(above)} {part}{'' if above == 1 else 's'}"


def plural(words: str) -> str:
    return words[:-1] + "ies" if words.endswith("y") else words + ("es" if words.endswith("x") else "s")


def roman(text: str) -> int:
    values = [{"I": 1, "V": 5, "X": 10, "L": 50}[letter] for letter in text]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
