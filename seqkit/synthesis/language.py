"""A voice's language: the front end that turns text, or else HTS labels, into contexts. And its file."""

from typing import Any

import numpy as np

from seqkit.acoustic.tree import Questions
from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, read_model, write_model
from seqkit.synthesis.text import contexts
from seqkit.synthesis.text.labels import PAUSES, Asker
from seqkit.synthesis.text.reader import Reader

KIND, VERSION = "language", 1

Language = Reader | Asker


def questions_of(language: Language, phone_sets: np.ndarray | None = None) -> Questions:
    """What trees may ask. `phone_sets`, (sets, phones) bool, join the built-in questions, but not a question file's."""
    return (language.questions() if isinstance(language, Asker) else contexts.questions(language, phone_sets))[0]


def shape_of(language: Language) -> tuple[int, int]:
    """The features of a context, and the number of values that they may take."""
    feature, members = questions_of(language)
    return int(feature.max()) + 1 if isinstance(language, Asker) else len(contexts.FEATURES), members.shape[1]


def is_speech(language: Language, phones: np.ndarray) -> np.ndarray:
    """Which of these phones, by their numbers, are no pauses."""
    return np.isin(phones, [number for number, name in enumerate(language.phones) if name in PAUSES], invert=True)


def pack_language(language: Language) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    info, arrays = language.pack()
    return {"labels" if isinstance(language, Asker) else "text": info}, arrays


def unpack_language(file: ModelFile) -> Language:
    with file.parsing():
        return Asker.unpack(file) if "labels" in file.info else Reader.unpack(file)


def write_language(path: AnyPath, language: Language) -> None:
    write_model(path, KIND, VERSION, *pack_language(language))


def read_language(path: AnyPath) -> Language:
    """From its own file, or from a voice."""
    file = read_model(path, version=VERSION)
    if file.kind not in (KIND, "voice"):
        raise InputError(f"{file.name} is of kind '{file.kind}', but a language or a voice is needed here")
    return unpack_language(file)
