"""Single steps of training over a data directory, for those who write their own loop.

Temporary files go `beside` the file that the caller will write, or else among the system's. `transforms` is a table
with each speaker's fMLLR matrix. `seqkit.acoustic.updates` has the steps that need no data.
"""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.updates import Statistics
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.features.matrices import MAX_CONTEXT
from seqkit.frontend.chain import FrontEnd
from seqkit.io.files import AnyPath
from seqkit.io.tables import load_matrix
from seqkit.pipelines.opening import aligned_passes, transcribed_passes, use_input
from seqkit.pipelines.shards import Shards
from seqkit.search.aligner import Beams


def init(
    data: AnyPath,
    lexicon: Lexicon,
    *,
    norm_vars: bool = False,
    beside: AnyPath | None = None,
    max_skipped: float = MAX_SKIPPED,
) -> AcousticModel:
    """Flat monophones: every state has the Gaussian of all the data."""
    with Tally(max_skipped) as tally, transcribed_passes(data, lexicon, None, tally, beside) as passes:
        model = passes.flat_model(FrontEnd(passes.features.source, norm_vars), lexicon, once=True)
        passes.count(tally)
    return model


def align(
    model: AcousticModel,
    lexicon: Lexicon,
    data: AnyPath,
    out: AnyPath,
    *,
    evenly: bool = False,
    beams: Beams = Beams(),
    also: Mapping[str, AnyPath] | None = None,
    use_segments: bool = True,
    shards: Shards = Shards(),
    max_skipped: float = MAX_SKIPPED,
) -> None:
    """Write a label for each frame to the table `out`. `also` names the further outputs of `write_alignments`.

    With `use_segments`, the CTM files of data that has segments give times within recordings.
    """
    from seqkit.corpus.recording_times import RecordingTimes
    from seqkit.pipelines.alignments import write_alignments

    with Tally(max_skipped) as tally, transcribed_passes(data, lexicon, model, tally, out, shards) as passes:
        if evenly:
            passes.use(model.front_end)
            passes.align(model, beams, how="evenly")
        else:
            passes.align_from_scratch(model, beams)
        passes.count(tally)
        tally.check()
        segments, timed = Path(data, "segments"), {"ctm", "word_ctm"}.intersection(also or ())
        times = RecordingTimes(str(segments)) if use_segments and timed and segments.exists() else None
        write_alignments(passes, model, out, **also or {}, text=Path(data, "text"), times=times)


def accumulate(
    model: AcousticModel,
    data: AnyPath,
    alignments: str,
    *,
    transforms: str | None = None,
    beside: AnyPath | None = None,
    max_skipped: float = MAX_SKIPPED,
) -> Statistics:
    """The statistics for one update, along the paths in a table from `align`."""
    with Tally(max_skipped) as tally, aligned_passes(data, alignments, model, tally, beside) as passes:
        use_input(passes, model, transforms)
        return passes.accumulate(model)


def accumulate_baum_welch(
    model: AcousticModel,
    data: AnyPath,
    lexicon: Lexicon,
    *,
    transforms: str | None = None,
    beams: Beams = Beams(),
    beside: AnyPath | None = None,
    max_skipped: float = MAX_SKIPPED,
) -> Statistics:
    """The statistics for one update, summed over all paths through the transcripts."""
    with Tally(max_skipped) as tally, transcribed_passes(data, lexicon, model, tally, beside) as passes:
        use_input(passes, model, transforms)
        stats = passes.accumulate(model, align="baum-welch", beams=beams)
        passes.count(tally)
    return stats


def tree(
    model: AcousticModel,
    data: AnyPath,
    alignments: str,
    *,
    leaves: int | None = None,
    transforms: str | None = None,
    beside: AnyPath | None = None,
    max_skipped: float = MAX_SKIPPED,
) -> AcousticModel:
    """Triphone states tied by a decision tree, with one Gaussian each. By default `leaves` follows the data."""
    from seqkit.pipelines.schedule import default_sizes

    with Tally(max_skipped) as tally, aligned_passes(data, alignments, model, tally, beside) as passes:
        use_input(passes, model, transforms)
        return passes.tie_states(model, leaves or default_sizes(passes.frames, len(model.phones))[0])


def with_lda(model: AcousticModel, path: str, splice: int | None = None) -> AcousticModel:
    """`model` behind a front end that splices and projects by the matrix in `path`. It then needs a new tree.

    `splice` is the matrix's, 0 for deltas. It may be left out where the matrix's width tells it.
    """
    matrix, dim = load_matrix(path), len(model.front_end.columns or range(model.front_end.source.dim))
    context, offset = divmod(matrix.shape[1] - dim, 2 * dim)
    if offset > 1 or not 1 <= context <= MAX_CONTEXT:
        raise InputError(f"{path} has {matrix.shape[1]} columns, which is no splicing of {dim}-dimensional features")
    fitting = (0, 1) if context == 1 else (context,)  # deltas are as wide as one frame on each side
    splice = context if splice is None and context > 1 else splice
    if splice is None or splice not in fitting:
        raise InputError(f"{path} fits --splice {' or '.join(map(str, fitting))}; pass the one that it was made with")
    front_end = dataclasses.replace(model.front_end.unprojected(splice), projection=matrix)
    return dataclasses.replace(model, front_end=front_end, unadapted=None)
