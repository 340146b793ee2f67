"""Fitting the acoustic tube to the recordings of a table, and writing what was asked for."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import groupby
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.frontend.extraction import BATCH, Audio, Extraction, path_of, rough_seconds, samples_of, too_low
from seqkit.io.files import open_output
from seqkit.io.tables import write_table
from seqkit.io.wave_output import SpooledWave, write_waves
from seqkit.native.threads import ordered_map
from seqkit.tube.analysis import analyze_blocks
from seqkit.tube.closures import find_closures
from seqkit.tube.options import Request, TubeOptions
from seqkit.tube.parameters import Parameters


class Outputs(NamedTuple):
    parameters: str
    cepstra: str | None
    closures: str | None
    parts: Mapping[str, str]  # where each of `Request.parts` goes


class Fitted(NamedTuple):
    key: str
    parameters: Parameters
    parts: dict[str, SpooledWave]


def fit_all(entries: Iterable[Audio], job: Extraction, request: Request, tally: Tally) -> Iterator[Fitted]:
    """Each usable recording, in order. The threads share out short recordings, and the stretches of a long one."""

    def attempt(entry: Audio) -> tuple[str, Fitted | UtteranceError]:
        try:
            return entry.key, _fit(entry, job, request)
        except UtteranceError as error:
            return entry.key, error

    for long, run in groupby(entries, lambda entry: rough_seconds(entry) > BATCH):
        for key, outcome in map(attempt, run) if long else ordered_map(attempt, run):
            if isinstance(outcome, UtteranceError):
                tally.skip(key, outcome)
            else:
                yield outcome


def _fit(entry: Audio, job: Extraction, request: Request) -> Fitted:
    rate, options, blocks = samples_of(job, entry)
    if blocks is None:
        raise too_low(entry.where, entry.key, rate, options.sample_frequency)
    assert isinstance(options, TubeOptions)
    frames, parts = [], {name: SpooledWave(options.sample_frequency or rate) for name in request.parts}
    for piece in analyze_blocks(blocks, options, request, rate):
        frames.append(piece.parameters.frames)
        for name, part in parts.items():
            part.extend(piece.parts[name])
    return Fitted(entry.key, Parameters(np.concatenate(frames)), parts)


def sparing(entries: Iterable[Audio], outputs: Iterable[str]) -> Iterator[Audio]:
    """The entries, with a check that no output named after a key takes the place of its recording."""
    outputs = [out for out in outputs if os.path.exists(out)]
    for entry in entries:
        path = path_of(entry)
        for out in outputs if os.path.exists(path) else ():
            target = os.path.join(out, f"{entry.key}.wav") if os.path.isdir(out) else out
            if os.path.exists(target) and os.path.samefile(target, path):
                raise InputError(f"{target} is an input too, and would be lost; choose another place for the output")
        yield entry


def write_fits(fits: Iterable[Fitted], outputs: Outputs, tally: Tally) -> None:
    """Nothing is written unless the run succeeds."""
    with ExitStack() as stack:
        table = stack.enter_context(write_table(outputs.parameters))
        cepstra = stack.enter_context(write_table(outputs.cepstra)) if outputs.cepstra else None
        closures = stack.enter_context(open_output(outputs.closures)) if outputs.closures else None
        sounds = {name: stack.enter_context(write_waves(out)) for name, out in outputs.parts.items()}
        stack.enter_context(tally)
        for key, parameters, parts in fits:
            table[key] = parameters.matrix()
            if cepstra is not None:
                cepstra[key] = np.ascontiguousarray(parameters.frames["cepstrum"])
            if closures is not None:
                closures.write(key.encode(errors="surrogateescape"))
                closures.writelines(b" %.5f" % time for time in find_closures(parameters))
                closures.write(b"\n")
            for name, put in sounds.items():
                put(key, parts[name])
            tally.done += 1
