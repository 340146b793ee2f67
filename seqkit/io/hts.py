"""HTS's full-context label files and question files, and Merlin's dialect of the latter."""

import os
import re
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.archives import key_of_file
from seqkit.io.entries import find_files
from seqkit.io.files import AnyPath, display_name
from seqkit.io.text import read_lines

_TICKS = 10_000_000  # in a second
_TIME = re.compile(r"[0-9]{1,15}(\.[0-9]*)?")
_STATE = re.compile(r"(.+)\[([0-9]{1,3})\]")
_CENTRE = re.compile(r"[^-]*-([^+]+)\+")
_QUESTION = re.compile(r"""(C?QS)\s+("[^"]+"|'[^']+'|\S+)\s*\{(.*)\}""")
_NUMBER = r"(\d+)"


class Labels(NamedTuple):
    names: list[str]  # one for each phone
    times: np.ndarray | None  # (phones, 2) start and end in seconds, if the file has them


class Question(NamedTuple):
    name: str
    patterns: list[str]
    numeric: bool  # a CQS, whose one pattern has (\d+) in it


def label_files(path: AnyPath) -> dict[str, str]:
    """The .lab files under a folder, or one file, by key."""
    path = os.fspath(path)
    if not os.path.isdir(path):
        return {key_of_file(path): path}
    if not (found := find_files(path, (".lab",))):
        raise InputError(f"{path} holds no .lab files; give the folder of full-context labels")
    return found


def read_labels(path: AnyPath) -> Labels:
    """Read lines of `START END LABEL` or `LABEL`. The lines of a phone's states, `LABEL[2]` and on, are joined."""
    names, times, last_state = list[str](), list[list[float]](), 0
    for number, line in read_lines(path):
        fields, where = line.split(), f"{display_name(path)}:{number}"
        timed = len(fields) > 2 and all(map(_TIME.fullmatch, fields[:2]))
        if (len(fields) > 1 and not timed) or (names and timed != bool(times)):
            raise InputError(f"{where}: every line needs a start, an end and a label, or every line a label alone")
        name, span = (fields[2], [float(time) / _TICKS for time in fields[:2]]) if timed else (fields[0], [])
        if span and (span[1] < span[0] or (times and span[0] < times[-1][0])):
            raise InputError(f"{where}: the times run backwards; a line has its start and then its end")
        match = _STATE.fullmatch(name)
        name, state = (match[1], int(match[2])) if match else (name, 0)
        if not (0 < last_state < state and name == names[-1]):
            names.append(name)
            times += [span] if span else []
        elif span:
            times[-1][1] = span[1]
        last_state = state
    if not names:
        raise InputError(f"{display_name(path)} holds no labels")
    return Labels(names, np.array(times) if times else None)


def centre_phone(name: str) -> str:
    """The c of a^b-c+d=e, or all of a label that has no context."""
    return match[1] if (match := _CENTRE.match(name)) else name


def read_questions(path: AnyPath) -> list[Question]:
    found = []
    for number, line in read_lines(path):
        if line.startswith(("#", "//")):
            continue
        match, where = _QUESTION.fullmatch(line), f"{display_name(path)}:{number}"
        patterns = [pattern.strip().strip('"') for pattern in match[3].split(",")] if match else []
        if not match or not any(patterns):
            raise InputError(f'{where}: this is no question; write one such as QS "C-Nasal" {{*-m+*,*-n+*}}')
        if match[1] == "CQS" and (len(patterns) > 1 or patterns[0].count(_NUMBER) != 1):
            raise InputError(f"{where}: a CQS needs one pattern, with {_NUMBER} where its number stands")
        found.append(Question(match[2].strip("\"'"), list(filter(None, patterns)), match[1] == "CQS"))
    if not found:
        raise InputError(f"{display_name(path)} holds no questions")
    return found


def expressions(question: Question) -> list[str]:
    """A regular expression for each pattern, to search labels that each stand between two newlines.

    In HTS a pattern covers the whole label, with * and ? as wildcards. In Merlin one without * matches anywhere,
    or at the start if its question's name has LL- in it.
    """
    found = []
    for pattern in question.patterns:
        if "*" not in pattern:
            pattern = f"{pattern}*" if "LL-" in question.name else f"*{pattern}*"
        body = re.escape(re.sub(r"\*+", "*", pattern.strip("*"))).replace(r"\*", ".*").replace(r"\?", ".")
        if question.numeric:
            body = body.replace(re.escape(_NUMBER), _NUMBER)
        found.append(("" if pattern[0] == "*" else "\n") + (body or ".") + ("" if pattern[-1] == "*" else "(?=\n)"))
    return found
