"""What every training stage does: open its data, iterate by a schedule, save its state as it goes, and report."""

import dataclasses
import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import compress
from typing import NamedTuple

import numpy as np

from seqkit import __version__
from seqkit.acoustic import updates
from seqkit.acoustic.model import AcousticModel, write_acoustic_model
from seqkit.acoustic.topology import STATES
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.frontend.chain import FeatureSource
from seqkit.io.files import AnyPath
from seqkit.markov.mixtures import single_gaussians
from seqkit.pipelines.passes import Passes
from seqkit.pipelines.shards import Shards
from seqkit.pipelines.utterances import open_transcribed
from seqkit.pipelines.workspace import Checkpoint, Workspace, workspace
from seqkit.search.aligner import Beams
from seqkit.search.transcripts import Transcripts

log = logging.getLogger(__name__)

SMOOTHING = 20  # frames' worth of a state's average variance in each of its Gaussians


@dataclasses.dataclass(frozen=True)
class Options:
    """What all stages share. Sizes that are None, here and in a stage's `leaves`, follow from the amount of data."""

    gaussians: int | None = None
    num_iters: int | None = None  # 40 for monophones, else 35
    baum_welch: bool = False
    beams: Beams = Beams()
    seed: int = 0
    max_skipped: float = MAX_SKIPPED
    shards: Shards = Shards()


def default_sizes(frames: int, phones: int) -> tuple[int, int]:
    """Leaves and Gaussians: in step with the data up to about 2,000 and 15,000 at five hours, and then more slowly."""
    amount, untied = frames / 1_900_000, STATES * phones
    return untied + round(1880 * min(amount, amount**0.25)), untied + round(14_880 * min(amount, amount**0.45))


class Schedule(NamedTuple):
    """Iterations count from 1. A run of another length has the same shape, stretched or shrunk."""

    iterations: int
    growing: int  # Gaussians are added until this iteration
    realign: tuple[int, ...]
    transform: tuple[int, ...] = ()  # when MLLT or fMLLR is estimated

    def lasting(self, iterations: int | None) -> "Schedule":
        def scaled(*points: int) -> tuple[int, ...]:
            return tuple(-(-point * (iterations or self.iterations) // self.iterations) for point in points)

        total, growing = scaled(self.iterations, self.growing)
        return Schedule(total, growing, scaled(*self.realign), scaled(*self.transform))


class State(NamedTuple):
    model: AcousticModel
    transforms: np.ndarray | None = None  # of the speakers


@dataclasses.dataclass
class Stage:
    passes: Passes
    transcripts: Transcripts
    space: Workspace
    inputs: str
    output: AnyPath | None
    options: Options
    tally: Tally
    default_sizes: tuple[int, int]

    @property
    def gaussians(self) -> int:
        return self.options.gaussians or self.default_sizes[1]

    def align_by(self, previous: AcousticModel) -> np.ndarray | None:
        """Returns the speakers' transforms, if the model needs any."""
        transforms = self.passes.align_from_scratch(previous, self.options.beams)
        lost = np.isinf(self.passes.loglike)
        if lost.all() or lost.mean() > self.options.max_skipped:  # better to stop now than at the end
            self.passes.count(self.tally)
            self.tally.check()
        return transforms

    def tie(self, state: State, leaves: int | None) -> State:
        self.passes.use(state.model.front_end, state.transforms)
        leaves = leaves or min(self.default_sizes[0], self.gaussians)
        return state._replace(model=self.passes.tie_states(state.model, leaves))

    def keep_tree(self, model: AcousticModel, lexicon: Lexicon) -> State:
        """One Gaussian for each of the model's tied states, under a front end that may be new to it."""
        flat = self.passes.flat_model(model.front_end, lexicon).mixtures
        mixtures = single_gaussians(*(np.tile(part[0], (model.pdfs, 1)) for part in (flat.mean, flat.variance)))
        model = dataclasses.replace(model, mixtures=mixtures, unadapted=None)
        return State(updates.update(model, self.passes.accumulate(model), min_count=3))

    def iterate(
        self,
        schedule: Schedule,
        gaussians: int,
        start: Callable[[], State],
        transform: Callable[[State], State] | None = None,
    ) -> State:
        """Realign now and then, re-estimate, and add Gaussians. `start` leaves the first alignment in `passes`."""
        passes, options, schedule = self.passes, self.options, schedule.lasting(self.options.num_iters)
        done, state = self.resume() or (0, start())
        for iteration in range(done + 1, schedule.iterations + 1):
            if transform and iteration in schedule.transform:
                state = transform(state)
                passes.use(state.model.front_end, state.transforms)
            align = "viterbi" if iteration > 1 and iteration in schedule.realign else None  # a flat model cannot align
            if options.baum_welch:
                if align and transform:  # transforms are estimated from the best path
                    passes.align(state.model, options.beams)
                align = "baum-welch"
            stats = passes.accumulate(state.model, align=align, beams=options.beams)
            # Baum-Welch promises a likelihood that never falls, so it takes the plain estimates.
            safeguards: dict = {"remove": False} if options.baum_welch else {"smoothing": SMOOTHING}
            model = updates.update(state.model, stats, min_count=3 if iteration == 1 else 10, **safeguards)
            if iteration < schedule.iterations:
                grown = min(1, (iteration - 1) / (schedule.growing - 1)) if schedule.growing > 1 else 1
                size = round(model.pdfs + grown * max(gaussians - model.pdfs, 0))
                model = updates.mix_up(model, size, np.random.default_rng([options.seed, iteration]))
            if iteration % 5 == 0 or iteration == schedule.iterations:
                figures = (iteration, schedule.iterations, stats.loglike / stats.frames, len(model.mixtures.weight))
                log.info("iteration %d of %d: log-likelihood %.3f a frame, %d Gaussians", *figures)
            state = state._replace(model=model)
            if self.space.due:
                self.save(iteration, state)
        return state

    def save(self, iteration: int, state: State) -> None:
        """Leave a checkpoint. It keeps the folder of the current alignment, with all that is in it."""
        passes = self.passes
        passes.kept = passes.folders.labels
        self.space.save(Checkpoint(self.inputs, iteration, *state, passes.kept.name, passes.loglike))

    def finish(self, model: AcousticModel) -> AcousticModel:
        self.passes.count(self.tally)
        self.tally.check()
        idle = (np.bincount(model.pdf_phones, model.counts) == 0) & ~model.is_noise
        if unseen := list(compress(model.phones, idle)):
            log.warning("these phones never occur in the data, so their models are untrained: %s", " ".join(unseen))
        if self.output is not None:
            write_acoustic_model(self.output, model)
        sizes = (model.pdfs, len(model.mixtures.weight), self.tally.done, self.tally.skipped)
        log.info("trained %d states and %d Gaussians on %d utterances, %d skipped", *sizes)
        return model

    def resume(self) -> tuple[int, State] | None:
        if (found := self.space.resume(self.inputs)) is None:
            return None
        log.info("going on after iteration %d of an earlier run", found.iteration)
        passes = self.passes
        passes.kept, passes.loglike = self.space.folder / found.labels, found.loglike
        passes.folders = passes.folders._replace(labels=passes.kept)
        passes.use(found.model.front_end, found.transforms)
        return found.iteration, State(found.model, found.transforms)


@contextmanager
def open_stage(
    data: AnyPath,
    lexicon: Lexicon,
    previous: AcousticModel | None,
    output: AnyPath | None,
    options: Options,
    particulars: tuple,
    choose: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Iterator[Stage]:
    if output is None and options.shards.cmd:
        raise InputError("jobs need an output path, since they share their files through its folder")
    source: FeatureSource | None = previous.front_end.source if previous else None
    lexicon, tally = lexicon.for_phones(previous.phones) if previous else lexicon, Tally(options.max_skipped)
    with (
        workspace(output) as space,
        open_transcribed(data, lexicon, source, tally, space.folder, choose) as (features, transcripts),
    ):
        # How the work is spread is no part of the result, so a run may go on with other jobs than it began with.
        settings = (__version__, particulars, dataclasses.replace(options, shards=Shards()))
        inputs = (
            lexicon.phones,
            lexicon.noises,
            features.source,
            features.keys,
            previous and updates.identity(previous),
        )
        digest = hashlib.sha256(repr((settings, inputs)).encode())
        for array in (features.frames, features.speaker, features.cmvn, *transcripts):
            digest.update(array.tobytes())
        passes = Passes(features, transcripts, space.folder, dataclasses.replace(options.shards, folder=space.folder))
        sizes = default_sizes(passes.frames, len(lexicon.phones))
        yield Stage(passes, transcripts, space, digest.hexdigest(), output, options, tally, sizes)
