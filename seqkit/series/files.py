"""The file of a series model, or of a model for each class."""

import numpy as np

from seqkit.classifiers.model import LAYOUT
from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.models import fits, prefixed, read_model, within, write_model
from seqkit.series.base import SeriesModel
from seqkit.series.classes import SeriesClassifier
from seqkit.series.kinds import KINDS, model_class

KIND, VERSION = "series", 1
_NOTES = {"columns": LAYOUT, "symbols": [str], "rate": int}
_NOTES |= {f"{role}_column": LAYOUT for role in ("label", "group", "sequence", "time")}


def members(model: SeriesModel | SeriesClassifier) -> list[SeriesModel]:
    """The model of each class, or the one model."""
    return list(model.models.values()) if isinstance(model, SeriesClassifier) else [model]


def save(path: AnyPath, model: SeriesModel | SeriesClassifier) -> None:
    arrays, first = dict[str, np.ndarray](), members(model)[0]
    for number, member in enumerate(members(model)):
        member.check()
        arrays |= prefixed(str(number), {name: getattr(member, name) for name in member.shapes()})
    info = {"model": first.kind, "dimensions": first.dim, "options": first.options, "notes": first.notes}
    if isinstance(model, SeriesClassifier):
        info["classes"] = model.classes
    write_model(path, KIND, VERSION, info, arrays)


def load(path: AnyPath) -> SeriesModel | SeriesClassifier:
    file = read_model(path, KIND, VERSION)

    def member(number: int) -> SeriesModel:
        model = model_class(file.info["model"])(**file.info["options"])
        model.dim, model.notes = int(file.info["dimensions"]), dict(file.info["notes"])
        if not all(fits(note, _NOTES[name]) for name, note in model.notes.items() if name in _NOTES):
            raise ValueError("its notes on the data are unreadable")
        arrays = within(str(number), file.arrays)
        vars(model).update({name: arrays[name] for name in model.shapes()})
        model.check()
        words, codes = model.notes.get("symbols"), getattr(model, "symbols", [-1])
        if words and not (len(set(words)) == len(words) and np.isin(codes, np.arange(len(words))).all()):
            raise ValueError("its words do not fit its symbols")
        return model

    with file.parsing():
        if file.info["model"] not in KINDS:
            raise InputError(f"{file.name} holds a model of the unknown kind '{file.info['model']}'; upgrade seqkit")
        try:
            classes = {str(name): member(number) for number, name in enumerate(file.info.get("classes", ()))}
            return SeriesClassifier(classes) if classes else member(0)
        except InputError as error:
            raise file.damaged(error) from None
