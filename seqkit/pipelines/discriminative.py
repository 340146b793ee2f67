"""The stages of discriminative training: MMI and MPE, on top of a model trained by maximum likelihood."""

import dataclasses
import functools
import logging
from typing import NamedTuple

from seqkit import defaults
from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.lexicon import Lexicon
from seqkit.discriminative.ebw import extended_baum_welch
from seqkit.discriminative.unigram import count_unigram
from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.markov.mixtures import scorer
from seqkit.pipelines import rivals
from seqkit.pipelines.schedule import Options, Stage, State, open_stage
from seqkit.search.decoder import SearchOptions

log = logging.getLogger(__name__)


class Denominator(NamedTuple):
    """How the lattices are made and weighed. Beams are in the units of the language model."""

    acoustic_scale: float = defaults.RIVALS_ACOUSTIC_SCALE
    beam: float = defaults.RIVALS_BEAM
    lattice_beam: float = defaults.RIVALS_LATTICE_BEAM
    max_active: int = defaults.RIVALS_MAX_ACTIVE


class Update(NamedTuple):
    tau: float  # frames of I-smoothing
    means_only: bool = True  # variances and weights overfit where a Gaussian has only some hundred frames


def train_mmi(
    data: AnyPath,
    lexicon: Lexicon,
    previous: AcousticModel,
    output: AnyPath | None = None,
    options: Options = Options(),
    *,
    denominator: Denominator = Denominator(),
    update: Update = Update(defaults.MMI_TAU),
    boost: float = defaults.MMI_BOOST,
) -> AcousticModel:
    """Raise the posterior of the transcripts: maximum mutual information, boosted unless `boost` is 0."""
    with open_stage(data, lexicon, previous, output, options, ("mmi", denominator, update, boost)) as stage:
        return _train(stage, previous, denominator, update, boost)


def train_mpe(
    data: AnyPath,
    lexicon: Lexicon,
    previous: AcousticModel,
    output: AnyPath | None = None,
    options: Options = Options(),
    *,
    denominator: Denominator = Denominator(),
    update: Update = Update(defaults.MPE_TAU),
) -> AcousticModel:
    """Raise the expected phone accuracy: minimum phone error."""
    with open_stage(data, lexicon, previous, output, options, ("mpe", denominator, update)) as stage:
        return _train(stage, previous, denominator, update, None)


def _train(
    stage: Stage, previous: AcousticModel, denominator: Denominator, update: Update, boost: float | None
) -> AcousticModel:
    """MPE if `boost` is None, and else MMI."""
    passes, scale = stage.passes, denominator.acoustic_scale
    iterations = stage.options.num_iters or defaults.DISCRIMINATIVE_ITERS
    done, state = stage.resume() or (0, _align(stage, previous))
    if not done:
        stage.save(0, state)
        _make_lattices(stage, previous, denominator)
    for iteration in range(done + 1, iterations + 1):
        mixtures = state.model.mixtures
        parts = passes.map(rivals.gather, rivals.Pass(passes.folders, scorer(mixtures), scale, boost))
        stats = functools.reduce(rivals.Gathered.plus, parts)
        measure = "expected phone accuracy %.4f" if boost is None else "MMI objective %.4g a frame"
        log.info(f"iteration %d of %d: {measure}", iteration, iterations, stats.objective / stats.units)
        new = extended_baum_welch(mixtures, stats.numerator, stats.denominator, update.tau)
        mixtures = mixtures._replace(mean=new.mean) if update.means_only else new
        state = state._replace(model=dataclasses.replace(previous, mixtures=mixtures))
        stage.save(iteration, state)
    return stage.finish(state.model)


def _align(stage: Stage, model: AcousticModel) -> State:
    if model.is_noise[stage.transcripts.phone].all():
        raise InputError("the transcripts have no words to tell apart; are they empty, or all their words unknown?")
    transforms = stage.align_by(model)
    if transforms is not None:  # estimated twice, as decoding does it
        transforms = stage.passes.fmllr(model)
        stage.passes.use(model.front_end, transforms)
    return State(model, transforms)


def _make_lattices(stage: Stage, model: AcousticModel, denominator: Denominator) -> None:
    passes, unigram = stage.passes, count_unigram(stage.transcripts)
    options = SearchOptions(denominator.beam, denominator.lattice_beam, denominator.max_active)
    log.info("making lattices over %d pronunciations", len(unigram.logprob))
    acoustics = (model.hmms(), model.is_noise, scorer(model.mixtures))
    search = rivals.Search(
        passes.folders, *acoustics, unigram, unigram.network(model.hmms()), denominator.acoustic_scale, options
    )
    list(passes.map(rivals.make_lattices, search))
