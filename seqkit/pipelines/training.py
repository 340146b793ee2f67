"""The stages of maximum-likelihood training. Their schedules are those of Kaldi's steps/train_*.sh."""

import dataclasses
import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from seqkit import __version__
from seqkit.acoustic import adaptation, updates
from seqkit.acoustic.model import AcousticModel, write_acoustic_model
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.frontend.chain import FeatureSource, FrontEnd
from seqkit.io.files import AnyPath
from seqkit.markov.mixtures import single_gaussians
from seqkit.pipelines.passes import Passes
from seqkit.pipelines.projections import Input, Projection, projected
from seqkit.pipelines.shards import Shards
from seqkit.pipelines.utterances import open_transcribed
from seqkit.pipelines.workspace import Checkpoint, Workspace, workspace
from seqkit.search.aligner import Beams

log = logging.getLogger(__name__)

SMOOTHING = 20  # frames' worth of a state's average variance in each of its Gaussians
MONO_FRAMES = 360_000  # an hour. Monophones only start the ladder, and a flat start does best on short utterances


@dataclasses.dataclass(frozen=True)
class Options:
    """What all stages share. Sizes that are None, here and in a stage's `leaves`, follow from the amount of data."""

    gaussians: int | None = None
    iterations: int | None = None  # 40 for monophones, else 35
    baum_welch: bool = False
    beams: Beams = Beams()
    seed: int = 0
    max_skipped: float = MAX_SKIPPED
    shards: Shards = Shards()


def default_sizes(frames: int) -> tuple[int, int]:
    """Leaves and Gaussians: in step with the data up to 2,000 and 15,000 at five hours, and more slowly beyond."""
    amount = frames / 1_900_000
    return round(2000 * min(amount**0.9, amount**0.25)), round(15_000 * min(amount, amount**0.45))


class Schedule(NamedTuple):
    """Iterations count from 1. A run of another length has the same shape, stretched or shrunk."""

    iterations: int
    growing: int  # Gaussians are added until this iteration
    realign: tuple[int, ...]
    transform: tuple[int, ...] = ()  # when MLLT or fMLLR is estimated

    def lasting(self, iterations: int | None) -> "Schedule":
        def scaled(*points: int) -> tuple[int, ...]:
            return tuple(-(-point * (iterations or self.iterations) // self.iterations) for point in points)

        return Schedule(*scaled(self.iterations, self.growing), scaled(*self.realign), scaled(*self.transform))  # type: ignore[call-arg]


MONO = Schedule(40, 31, (*range(2, 12), 13, 15, 17, 19, 21, 24, 27, 30, 33, 36, 39))
TIED = Schedule(35, 26, (10, 20, 30), (2, 4, 6, 12))


class _State(NamedTuple):
    model: AcousticModel
    transforms: np.ndarray | None = None  # of the speakers


def train_mono(
    data: AnyPath,
    lexicon: Lexicon,
    output: AnyPath | None = None,
    options: Options = Options(),
    *,
    shortest: int | None = None,
    input: Input = Input(),
) -> AcousticModel:
    """Monophones from a flat start, on the `shortest` utterances of a data directory: all for 0, an hour's by default.

    In every stage the model is also written to `output`, if given, and an interrupted run goes on where it was.
    """

    def choose(frames: np.ndarray) -> np.ndarray:
        order = np.argsort(frames, kind="stable")
        count = np.searchsorted(np.cumsum(frames[order]), MONO_FRAMES) + 1 if shortest is None else shortest
        return np.sort(order[: count or None])

    with _open_stage(data, lexicon, None, output, options, ("mono", input), choose) as stage:
        passes = stage.passes

        def start() -> _State:
            model = passes.flat_model(input.of(FrontEnd(passes.features.source)), lexicon)
            passes.align(model, options.beams, how="evenly")
            return _State(updates.update(model, passes.accumulate(model), min_count=3) if options.baum_welch else model)

        return stage.finish(stage.iterate(MONO, options.gaussians or min(1000, passes.frames // 100), start).model)


def train_tied(
    data: AnyPath,
    lexicon: Lexicon,
    previous: AcousticModel,
    output: AnyPath | None = None,
    options: Options = Options(),
    *,
    leaves: int | None = None,
    input: Input = Input(),
    keep_tree: bool = False,
) -> AcousticModel:
    """Cross-word triphones on the front end of `previous`, whose alignment gives the tree unless its own is kept."""
    with _open_stage(data, lexicon, previous, output, options, ("tied", leaves, input, keep_tree)) as stage:

        def start() -> _State:
            model = dataclasses.replace(previous, front_end=input.of(previous.front_end))
            stage.align_by(previous)
            return stage.keep_tree(model, lexicon) if keep_tree else stage.tie(_State(model), leaves)

        return stage.finish(stage.iterate(TIED, stage.gaussians, start).model)


def train_lda(
    data: AnyPath,
    lexicon: Lexicon,
    previous: AcousticModel,
    output: AnyPath | None = None,
    options: Options = Options(),
    *,
    leaves: int | None = None,
    splice: int = 3,
    dim: int = 40,
    input: Input = Input(),
    projection: Projection = Projection(),
) -> AcousticModel:
    """Triphones on frames spliced `splice` each way, or with deltas for 0, projected to `dim` and rotated by MLLT."""
    with _open_stage(
        data, lexicon, previous, output, options, ("lda", leaves, splice, dim, input, projection)
    ) as stage:
        passes = stage.passes

        def start() -> _State:
            model = dataclasses.replace(previous, front_end=input.of(previous.front_end))
            stage.align_by(previous)
            front_end = projected(passes, model, projection, splice, dim, options.seed)
            return stage.tie(_State(dataclasses.replace(previous, front_end=front_end)), leaves)

        def rotate(state: _State) -> _State:
            return _State(adaptation.rotated(state.model, passes.mllt(state.model)))

        return stage.finish(stage.iterate(TIED, stage.gaussians, start, rotate if projection.mllt else None).model)


def train_sat(
    data: AnyPath,
    lexicon: Lexicon,
    previous: AcousticModel,
    output: AnyPath | None = None,
    options: Options = Options(),
    *,
    leaves: int | None = None,
) -> AcousticModel:
    """Speaker-adaptive training with fMLLR, on the front end of `previous`."""
    with _open_stage(data, lexicon, previous, output, options, ("sat", leaves)) as stage:
        passes = stage.passes

        def start() -> _State:
            stage.align_by(previous)
            return stage.tie(_State(previous, passes.fmllr(previous)), leaves)

        def adapt(state: _State) -> _State:
            return _State(state.model, passes.fmllr(state.model))

        model = stage.iterate(TIED, stage.gaussians, start, adapt).model
        unadapted = updates.update(
            model, passes.accumulate(model, unadapted=True), remove=False, smoothing=SMOOTHING
        ).mixtures
        return stage.finish(dataclasses.replace(model, unadapted=unadapted))


@dataclasses.dataclass
class _Stage:
    passes: Passes
    space: Workspace
    inputs: str
    output: AnyPath | None
    options: Options
    tally: Tally

    @property
    def gaussians(self) -> int:
        return self.options.gaussians or default_sizes(self.passes.frames)[1]

    def align_by(self, previous: AcousticModel) -> None:
        self.passes.align_from_scratch(previous, self.options.beams)
        lost = np.isinf(self.passes.loglike)
        if lost.all() or lost.mean() > self.options.max_skipped:  # better to stop now than at the end
            self.passes.count(self.tally)
            self.tally.check()

    def tie(self, state: _State, leaves: int | None) -> _State:
        self.passes.use(state.model.front_end, state.transforms)
        leaves = leaves or min(default_sizes(self.passes.frames)[0], self.gaussians)
        return state._replace(model=self.passes.tie_states(state.model, leaves))

    def keep_tree(self, model: AcousticModel, lexicon: Lexicon) -> _State:
        """One Gaussian for each of the model's tied states, under a front end that may be new to it."""
        flat = self.passes.flat_model(model.front_end, lexicon).mixtures
        mixtures = single_gaussians(*(np.tile(part[0], (model.pdfs, 1)) for part in (flat.mean, flat.variance)))
        model = dataclasses.replace(model, mixtures=mixtures, unadapted=None)
        return _State(updates.update(model, self.passes.accumulate(model), min_count=3))

    def iterate(
        self,
        schedule: Schedule,
        gaussians: int,
        start: Callable[[], _State],
        transform: Callable[[_State], _State] | None = None,
    ) -> _State:
        """Realign now and then, re-estimate, and add Gaussians. `start` leaves the first alignment in `passes`."""
        passes, options, schedule = self.passes, self.options, schedule.lasting(self.options.iterations)
        done, state = self._resume() or (0, start())
        for iteration in range(done + 1, schedule.iterations + 1):
            if transform and iteration in schedule.transform:
                state = transform(state)
                passes.use(state.model.front_end, state.transforms)
            align = "viterbi" if iteration in schedule.realign else None
            if options.baum_welch:
                if align and transform:  # transforms are estimated from the best path
                    passes.align(state.model, options.beams)
                align = "baum-welch"
            stats = passes.accumulate(state.model, align=align, beams=options.beams)
            # Baum-Welch promises a likelihood that never falls, so it takes the plain estimates.
            safeguards: dict = {"remove": False} if options.baum_welch else {"smoothing": SMOOTHING}
            model = updates.update(state.model, stats, min_count=3 if iteration == 1 else 10, **safeguards)
            if iteration < schedule.iterations:
                grown = min(1, (iteration - 1) / max(schedule.growing - 1, 1)) if schedule.growing > 1 else 1
                size = round(model.pdfs + grown * max(gaussians - model.pdfs, 0))
                model = updates.mix_up(model, size, np.random.default_rng([options.seed, iteration]))
            if iteration % 5 == 0 or iteration == schedule.iterations:
                figures = (iteration, schedule.iterations, stats.loglike / stats.frames, len(model.mixtures.weight))
                log.info("iteration %d of %d: log-likelihood %.3f a frame, %d Gaussians", *figures)
            state = state._replace(model=model)
            if self.space.due:
                passes.kept = passes.folders.labels
                self.space.save(Checkpoint(self.inputs, iteration, *state, passes.kept.name, passes.loglike))
        return state

    def finish(self, model: AcousticModel) -> AcousticModel:
        self.passes.count(self.tally)
        self.tally.check()
        seen = np.bincount(model.pdf_phones, model.counts) > 0
        if unseen := [
            phone for phone, used, noise in zip(model.phones, seen, model.is_noise, strict=True) if not (used or noise)
        ]:
            log.warning("these phones never occur in the data, so their models are untrained: %s", " ".join(unseen))
        if self.output is not None:
            write_acoustic_model(self.output, model)
        sizes = (model.pdfs, len(model.mixtures.weight), self.tally.done, self.tally.skipped)
        log.info("trained %d states and %d Gaussians on %d utterances, %d skipped", *sizes)
        return model

    def _resume(self) -> tuple[int, _State] | None:
        if (found := self.space.resume(self.inputs)) is None:
            return None
        log.info("going on after iteration %d of an earlier run", found.iteration)
        passes = self.passes
        passes.kept, passes.loglike = self.space.folder / found.labels, found.loglike
        passes.folders = passes.folders._replace(labels=passes.kept)
        passes.use(found.model.front_end, found.transforms)
        return found.iteration, _State(found.model, found.transforms)


@contextmanager
def _open_stage(
    data: AnyPath,
    lexicon: Lexicon,
    previous: AcousticModel | None,
    output: AnyPath | None,
    options: Options,
    particulars: tuple,
    choose: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Iterator[_Stage]:
    if output is None and options.shards.cmd:
        raise InputError("jobs need an output path, since they share their files through its folder")
    source: FeatureSource | None = previous.front_end.source if previous else None
    lexicon, tally = lexicon.for_phones(previous.phones) if previous else lexicon, Tally(options.max_skipped)
    with (
        workspace(output) as space,
        open_transcribed(data, lexicon, source, tally, space.folder, choose) as (features, transcripts),
    ):
        # How the work is spread is no part of the result, so a run may go on with other jobs than it began with.
        settings = (
            __version__,
            particulars,
            dataclasses.replace(options, shards=Shards()),
            lexicon.phones,
            lexicon.noises,
        )
        digest = hashlib.sha256(
            repr((settings, features.source, features.keys, previous and updates.identity(previous))).encode()
        )
        for array in (features.frames, features.speaker, features.cmvn, *transcripts):
            digest.update(array.tobytes())
        shards = dataclasses.replace(options.shards, folder=space.folder)
        yield _Stage(
            Passes(features, transcripts, space.folder, shards), space, digest.hexdigest(), output, options, tally
        )
