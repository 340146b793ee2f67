"""Contexts from HTS full-context labels and a question file, for those who have a front end of their own."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from seqkit.acoustic.tree import Questions
from seqkit.errors import InputError, UtteranceError
from seqkit.io import hts
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile
from seqkit.synthesis.text.contexts import VALUES, gather

PAUSES = ("sil", "pau")  # ours, and that of HTS labels


@dataclass(frozen=True)
class Asker:
    phones: list[str]  # the first is silence, where the labels have one
    listed: list[hts.Question]
    largest: list[int]  # for each question, the largest value that it had in training

    def contexts(self, names: Sequence[str]) -> np.ndarray:
        """(labels, 1 + questions) int32: the phone, then 0 or 1 for a QS, and for a CQS its number plus 1, or 0."""
        phones = [hts.centre_phone(name) for name in names]
        if unknown := sorted(set(phones) - set(self.phones)):
            raise UtteranceError(f"the voice has no phone {' '.join(unknown)}; it has {' '.join(self.phones)}")
        numbers = np.array([self.phones.index(phone) for phone in phones], np.int32)
        return np.column_stack([numbers, _answers(self._patterns, self.listed, names)])

    def questions(self) -> tuple[Questions, list[str]]:
        """The file's questions, a threshold at each value of the numeric ones, and one question for each phone."""
        asked = [(0, f"phone is {name}", {phone}) for phone, name in enumerate(self.phones)]
        for column, (question, largest) in enumerate(zip(self.listed, self.largest, strict=True), 1):
            if question.numeric:
                asked.append((column, f"{question.name} is absent", {0}))
                asked += [(column, f"{question.name} <= {n}", set(range(1, n + 2))) for n in range(largest - 1)]
            else:
                asked.append((column, question.name, {1}))
        return gather(asked, len(self.phones))

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """JSON for a model file's `info["labels"]`, and no arrays."""
        return {"phones": self.phones, "questions": self.listed, "largest": self.largest}, {}

    @staticmethod
    def unpack(file: ModelFile) -> "Asker":
        with file.parsing():
            info = file.info["labels"]
            listed = [hts.Question(str(name), list(map(str, forms)), bool(n)) for name, forms, n in info["questions"]]
            largest = [min(int(value), VALUES - 1) for value, _ in zip(info["largest"], listed, strict=True)]
            return Asker(list(map(str, info["phones"])), listed, largest)

    @cached_property
    def _patterns(self) -> list[list[re.Pattern]]:
        return _compile(self.listed)


def new_asker(question_file: AnyPath, names: Iterable[str]) -> Asker:
    """`names` are all the labels of the training data."""
    listed, names = hts.read_questions(question_file), list(names)
    found = {hts.centre_phone(name) for name in names}
    phones = [*(name for name in PAUSES if name in found), *sorted(found.difference(PAUSES))]
    patterns = _compile(listed)
    if not _answers(patterns, listed, names[:1000]).any():
        raise InputError(f"no question in {question_file} matches a label; are the two in the same format?")
    numeric = [own if question.numeric else [] for own, question in zip(patterns, listed, strict=True)]
    return Asker(phones, listed, _answers(numeric, listed, names).max(axis=0).tolist())


def _compile(listed: list[hts.Question]) -> list[list[re.Pattern]]:
    return [list(map(re.compile, hts.expressions(question))) for question in listed]


def _answers(patterns: list[list[re.Pattern]], listed: list[hts.Question], names: Sequence[str]) -> np.ndarray:
    """(labels, questions) uint8. Each distinct pattern takes one pass over all the labels together."""
    text = "\n" + "\n".join(names) + "\n"
    starts = np.cumsum([0, *(len(name) + 1 for name in names)])
    answers, seen = np.zeros((len(listed), len(names)), np.uint8), dict[re.Pattern, tuple[np.ndarray, Any]]()
    for row, question, own in zip(answers, listed, patterns, strict=True):
        for pattern in own:
            if pattern not in seen:
                matches = list(pattern.finditer(text))[::-1]  # so that a label's first match is written last
                labels = starts.searchsorted([match.start() for match in matches], "right") - 1
                seen[pattern] = labels, [_value(match[1]) for match in matches] if question.numeric else 1
            labels, values = seen[pattern]
            row[labels] = values
    return answers.T


def _value(digits: str) -> int:
    return min(int(digits[:9]) + 1, VALUES - 1)
