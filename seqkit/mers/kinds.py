"""Opening a file of any kind that can be simplified. Each kind's code is imported only when it is met."""

import os
import shutil
from collections.abc import Callable
from typing import Any

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name, first_bytes, open_input
from seqkit.io.models import is_model, read_model
from seqkit.io.signatures import misplaced
from seqkit.mers.problem import MAX_ALPHA, MIN_ALPHA, Options, Problem

_PREAMBLE = 1 << 20  # bytes in which an ARPA file's header is looked for
_TAKEN = (
    "MERS takes transition matrices, power spectra, n-gram models, Markov chains, causal-state machines, AR models, "
    "HMMs, HSMMs, AR-HMMs, intermediate-state models and voices"
)


def open_problem(path: AnyPath, options: Options = Options()) -> Problem:
    """Read a model, telling its kind by its content, and refuse options that do not apply to it."""
    if options.duration_alpha is not None and not MIN_ALPHA <= options.duration_alpha <= MAX_ALPHA:
        raise InputError(f"--duration-alpha must be from {MIN_ALPHA:g} to {MAX_ALPHA:g}")
    problem = _open_file(path, options) if path != "-" and os.path.isfile(path) else _open_stream(path, options)
    for name, value in options._asdict().items():
        if value and name not in problem.options:
            flag = "--" + name.replace("_", "-")
            raise InputError(f"{display_name(path)} is {problem.kind}, to which {flag} does not apply; leave it out")
    return problem


def open_judge(problem: Problem, path: AnyPath) -> Callable[[Any], float]:
    """`problem.judge` for the clean model in a file."""
    clean = open_problem(path)
    if type(clean).judge is not type(problem).judge:
        raise InputError(f"{display_name(path)} is {clean.kind}, and cannot be the reference for {problem.kind}")
    return problem.judge(clean)


def _open_stream(path: AnyPath, options: Options) -> Problem:
    """A pipe can be read only once, so it goes to a file first."""
    from tempfile import NamedTemporaryFile

    with open_input(path) as stream, NamedTemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        try:
            return _open_file(copy.name, options)
        except InputError as error:
            raise InputError(str(error).replace(copy.name, display_name(path))) from None


def _open_file(path: AnyPath, options: Options) -> Problem:
    start, name = first_bytes(path, _PREAMBLE), display_name(path)
    kind = read_model(path).kind if is_model(start) else "ngram" if b"\\data\\" in start else None
    if kind == "ngram":
        from seqkit.lm.ngram import read_ngram
        from seqkit.mers.ngrams import NgramProblem

        return NgramProblem(read_ngram(path), options)
    if kind == "voice":
        from seqkit.mers.voices import VoiceProblem
        from seqkit.synthesis.voice import read_voice

        return VoiceProblem(read_voice(path), options)
    if kind == "causal":
        return _open_causal(path)
    if kind == "series":
        return _open_series(path, options)
    if kind:
        raise _refusal(name, kind)
    if finding := misplaced(start, "a model"):
        raise InputError(f"{name}: {finding}. {_TAKEN}.")
    return _open_text(path, start, options)


def _open_text(path: AnyPath, start: bytes, options: Options) -> Problem:
    from seqkit.mers.matrices import DenseMatrix, SparseMatrix
    from seqkit.mers.sheets import read_numbers
    from seqkit.mers.spectra import SpectrumProblem

    if b"%%MatrixMarket" in start[:20]:
        return SparseMatrix(path)
    numbers = read_numbers(path)
    rows, columns = numbers.values.shape
    if rows == columns:
        return DenseMatrix(numbers)
    if rows == 1 or columns <= 2:
        return SpectrumProblem(numbers, options)
    raise InputError(
        f"{numbers.name} has {rows} rows of {columns} numbers. A transition matrix is square, and a power spectrum is "
        "one row, one column, or a column of frequencies and one of powers."
    )


def _open_causal(path: AnyPath) -> Problem:
    from seqkit.causal.machine import Machine
    from seqkit.causal.storage import load
    from seqkit.mers.machines import MachineProblem

    if not isinstance(model := load(path), Machine):
        raise InputError(f"{_refusal(display_name(path), model.kind)}; train one with `causal train --kind chain`")
    return MachineProblem(model)


def _open_series(path: AnyPath, options: Options) -> Problem:
    from seqkit.mers.autoregression import AutoregressiveProblem
    from seqkit.mers.classes import ClassesProblem
    from seqkit.mers.hidden import HiddenProblem
    from seqkit.mers.intermediate import IntermediateProblem
    from seqkit.series.classes import SeriesClassifier
    from seqkit.series.files import load, members

    kinds: dict[str, Callable[[Any, Options], Problem]] = dict.fromkeys(("hmm", "hsmm", "ar-hmm"), HiddenProblem)
    kinds |= {"ar": AutoregressiveProblem, "intermediate": IntermediateProblem}

    found = load(path)
    if (kind := members(found)[0].kind) not in kinds:
        raise _refusal(display_name(path), kind)
    if not isinstance(found, SeriesClassifier):
        return kinds[kind](found, options)
    problems = {}
    for name, model in found.models.items():
        try:
            problems[name] = kinds[kind](model, options)
        except InputError as error:
            raise InputError(f"class '{name}': {error}") from None
    return ClassesProblem(problems)


def _refusal(name: str, kind: str) -> InputError:
    return InputError(f"{name} is a model of kind '{kind}', which cannot be simplified. {_TAKEN}")
