"""The kinds of model. Each one's code is imported only when it is asked for."""

import importlib
from typing import TYPE_CHECKING, NamedTuple

from seqkit.series import options
from seqkit.series.gpdm.options import GpdmOptions
from seqkit.series.intermediate.options import IntermediateOptions

if TYPE_CHECKING:
    from seqkit.series.base import SeriesModel


class Kind(NamedTuple):
    module: str  # in this package
    name: str  # of the class
    options: type[options.Options]


KINDS = {
    "hmm": Kind("hmm", "HMM", options.HmmOptions),
    "hsmm": Kind("hsmm", "HSMM", options.HsmmOptions),
    "ar": Kind("autoregression", "AR", options.ArOptions),
    "ar-hmm": Kind("autoregression", "ARHMM", options.ArHmmOptions),
    "kde-mm": Kind("kde", "KDEMM", options.KdeOptions),
    "kde-hmm": Kind("kde", "KDEHMM", options.KdeHmmOptions),
    "intermediate": Kind("intermediate.model", "IntermediateHMM", IntermediateOptions),
    "gpdm": Kind("gpdm.model", "GPDM", GpdmOptions),
}


def model_class(kind: str) -> type["SeriesModel"]:
    return getattr(importlib.import_module(f"seqkit.series.{KINDS[kind].module}"), KINDS[kind].name)
