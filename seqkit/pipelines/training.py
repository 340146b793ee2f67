"""The stages of maximum-likelihood training. Their schedules are those of Kaldi's steps/train_*.sh."""

import dataclasses

import numpy as np

from seqkit import defaults
from seqkit.acoustic import adaptation, updates
from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.lexicon import Lexicon
from seqkit.frontend.chain import FrontEnd
from seqkit.io.files import AnyPath
from seqkit.pipelines.projections import Input, Projection, projected
from seqkit.pipelines.schedule import SMOOTHING, Options, Schedule, State, open_stage
from seqkit.pipelines.tandem import moved_to

MONO_FRAMES = 360_000  # an hour. Monophones only start the ladder, and a flat start does best on short utterances
MONO = Schedule(40, 31, (*range(2, 12), 13, 15, 17, 19, 21, 24, 27, 30, 33, 36, 39))
TIED = Schedule(35, 26, (10, 20, 30), (2, 4, 6, 12))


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

    with open_stage(data, lexicon, None, output, options, ("mono", input), choose) as stage:
        passes = stage.passes

        def start() -> State:
            model = passes.flat_model(input.of(FrontEnd(passes.features.source)), lexicon)
            passes.align(model, options.beams, how="evenly")
            return State(updates.update(model, passes.accumulate(model), min_count=3) if options.baum_welch else model)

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
    previous, input = moved_to(data, previous, input)
    with open_stage(data, lexicon, previous, output, options, ("tied", leaves, input, keep_tree)) as stage:

        def start() -> State:
            model = dataclasses.replace(previous, front_end=input.of(previous.front_end))
            stage.align_by(previous)
            return stage.keep_tree(model, lexicon) if keep_tree else stage.tie(State(model), leaves)

        return stage.finish(stage.iterate(TIED, stage.gaussians, start).model)


def train_lda(
    data: AnyPath,
    lexicon: Lexicon,
    previous: AcousticModel,
    output: AnyPath | None = None,
    options: Options = Options(),
    *,
    leaves: int | None = None,
    splice: int = defaults.SPLICE,
    dim: int = defaults.DIM,
    input: Input = Input(),
    projection: Projection = Projection(),
) -> AcousticModel:
    """Triphones on frames spliced `splice` each way, or with deltas for 0, projected to `dim` and rotated by MLLT."""
    previous, input = moved_to(data, previous, input)
    particulars = ("lda", leaves, splice, dim, input, projection)
    with open_stage(data, lexicon, previous, output, options, particulars) as stage:
        passes = stage.passes

        def start() -> State:
            model = dataclasses.replace(previous, front_end=input.of(previous.front_end))
            stage.align_by(previous)
            front_end = projected(passes, model, projection, splice, dim, options.seed)
            return stage.tie(State(dataclasses.replace(previous, front_end=front_end)), leaves)

        def rotate(state: State) -> State:
            return State(adaptation.rotated(state.model, passes.mllt(state.model)))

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
    with open_stage(data, lexicon, previous, output, options, ("sat", leaves)) as stage:
        passes = stage.passes

        def start() -> State:
            stage.align_by(previous)
            return stage.tie(State(previous, passes.fmllr(previous)), leaves)

        def adapt(state: State) -> State:
            return State(state.model, passes.fmllr(state.model))

        model = stage.iterate(TIED, stage.gaussians, start, adapt).model
        stats = passes.accumulate(model, unadapted=True)
        unadapted = updates.update(model, stats, remove=False, smoothing=SMOOTHING).mixtures
        return stage.finish(dataclasses.replace(model, unadapted=unadapted))
