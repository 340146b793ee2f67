"""The pieces of training under `seqkit hmm`, for those who write their own loop."""

from typing import Annotated

import typer

from seqkit import defaults
from seqkit.cli.arguments import (
    Alignments,
    Beam,
    Data,
    Leaves,
    LexiconPath,
    Model,
    NewModel,
    NormVars,
    RetryBeam,
    Transforms,
)
from seqkit.cli.common import MaxSkipped, Seed, only_given
from seqkit.cli.sharding import Cmd, Jobs
from seqkit.errors import MAX_SKIPPED, log
from seqkit.io.guard import check_outputs, may_replace

NewStatistics = Annotated[str, typer.Argument(metavar="OUT", help="The statistics to write.")]


def init(
    data: Data, lexicon: LexiconPath, out: NewModel, norm_vars: NormVars = False, max_skipped: MaxSkipped = MAX_SKIPPED
) -> None:
    """Make flat monophones: every state has the Gaussian of all the data.

    Example: seqkit hmm init exp/train lexicon.txt 0.mdl
    """
    from seqkit.acoustic.model import write_acoustic_model
    from seqkit.corpus.lexicon import read_lexicon
    from seqkit.pipelines import steps

    model = steps.init(data, read_lexicon(lexicon), norm_vars=norm_vars, beside=out, max_skipped=max_skipped)
    write_acoustic_model(out, model)


def align(
    model: Model,
    lexicon: LexiconPath,
    data: Data,
    out: Annotated[
        str, typer.Argument(metavar="OUT", help="The alignments, a label for each frame: e.g. ark:ali.ark.")
    ],
    evenly: Annotated[bool, typer.Option(help="Give every state the same time, as a flat start needs.")] = False,
    targets: Annotated[str | None, typer.Option(metavar="TABLE", help="Write each frame's tied state.")] = None,
    priors: Annotated[str | None, typer.Option(metavar="FILE", help="Write each tied state's share of frames.")] = None,
    ctm: Annotated[str | None, typer.Option(metavar="FILE", help="Write the phones' times.")] = None,
    word_ctm: Annotated[str | None, typer.Option(metavar="FILE", help="Write the words' times.")] = None,
    use_segments: Annotated[bool, typer.Option(help="If DATA has segments, CTM times are within recordings.")] = True,
    mlf: Annotated[str | None, typer.Option(metavar="FILE", help="Write timed phones and words for HTK.")] = None,
    scores: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write log-likelihoods a frame, worst first.")
    ] = None,
    beam: Beam = defaults.ALIGN_BEAM,
    retry_beam: RetryBeam = defaults.RETRY_BEAM,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    jobs: Jobs = 1,
    cmd: Cmd = None,
) -> None:
    """Align transcripts with their speech. A speaker-adapted model adapts by itself.

    Example: seqkit hmm align --targets ark:targets.ark --priors priors.txt final.mdl lexicon.txt exp/train ark:ali.ark
    """
    from seqkit.acoustic.model import read_acoustic_model
    from seqkit.corpus.lexicon import read_lexicon
    from seqkit.pipelines import steps
    from seqkit.pipelines.shards import Shards
    from seqkit.search.aligner import Beams

    also = only_given(targets=targets, priors=priors, ctm=ctm, scores=scores, word_ctm=word_ctm, mlf=mlf)
    check_outputs(out, *also.values())
    hmms, words, beams = read_acoustic_model(model), read_lexicon(lexicon), Beams(beam, retry_beam)
    shards = Shards(jobs, cmd)
    steps.align(
        hmms,
        words,
        data,
        out,
        evenly=evenly,
        beams=beams,
        also=also,
        use_segments=use_segments,
        shards=shards,
        max_skipped=max_skipped,
    )


def accumulate(
    model: Model,
    data: Data,
    alignments: Annotated[
        str,
        typer.Argument(metavar="ALIGNMENTS", help="A table from `seqkit hmm align`; under --baum-welch, the lexicon."),
    ],
    out: NewStatistics,
    baum_welch: Annotated[bool, typer.Option(help="Sum over all paths through the transcripts.")] = False,
    transforms: Transforms = None,
    beam: Beam = defaults.ALIGN_BEAM,
    retry_beam: RetryBeam = defaults.RETRY_BEAM,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Gather the statistics for one update.

    Example: seqkit hmm accumulate 1.mdl exp/train ark:ali.ark 1.stats
    """
    from seqkit.acoustic import updates
    from seqkit.acoustic.model import read_acoustic_model
    from seqkit.corpus.lexicon import read_lexicon
    from seqkit.pipelines import steps
    from seqkit.search.aligner import Beams

    hmms = read_acoustic_model(model)
    if baum_welch:
        words, beams = read_lexicon(alignments), Beams(beam, retry_beam)
        stats = steps.accumulate_baum_welch(
            hmms, data, words, transforms=transforms, beams=beams, beside=out, max_skipped=max_skipped
        )
    else:
        stats = steps.accumulate(hmms, data, alignments, transforms=transforms, beside=out, max_skipped=max_skipped)
    updates.write_statistics(out, stats, updates.identity(hmms))
    log.info("log-likelihood %.4f a frame over %d frames", stats.loglike / stats.frames, round(stats.frames))


def sum_(
    stats: Annotated[list[str], typer.Argument(metavar="STATS...", help="From `seqkit hmm accumulate`.")],
    out: NewStatistics,
) -> None:
    """Add up statistics.

    Example: seqkit hmm sum 1.*.stats 1.stats
    """
    from seqkit.acoustic import updates

    updates.write_statistics(out, *updates.sum_statistics([*stats]))


def update(
    model: Model,
    stats: Annotated[str, typer.Argument(metavar="STATS", help="Gathered with MODEL.")],
    out: NewModel,
    mix_up: Annotated[int, typer.Option(min=0, metavar="N", help="Then split Gaussians until there are N.")] = 0,
    min_gaussian_occupancy: Annotated[
        float, typer.Option(min=0, help="Frames that a Gaussian needs.")
    ] = defaults.MIN_GAUSSIAN_OCCUPANCY,
    remove_low_count_gaussians: Annotated[
        bool, typer.Option(help="Drop the Gaussians that have fewer, or keep them.")
    ] = True,
    seed: Seed = 0,
) -> None:
    """Re-estimate a model from its statistics.

    Example: seqkit hmm update --mix-up 500 1.mdl 1.stats 2.mdl
    """
    import numpy as np

    from seqkit.acoustic import updates
    from seqkit.acoustic.model import read_acoustic_model, write_acoustic_model

    may_replace(model)
    old = read_acoustic_model(model)
    total, _ = updates.sum_statistics([stats], old)
    new = updates.update(old, total, min_count=min_gaussian_occupancy, remove=remove_low_count_gaussians)
    removed, idle = len(old.mixtures.weight) - len(new.mixtures.weight), int((new.counts == 0).sum())
    if mix_up:
        new = updates.mix_up(new, mix_up, np.random.default_rng(seed))
    write_acoustic_model(out, new)
    log.info(
        "%d Gaussians; %d removed for want of data; %d states had none and stay as they were",
        len(new.mixtures.weight),
        removed,
        idle,
    )


def tree(
    model: Model,
    data: Data,
    alignments: Alignments,
    out: NewModel,
    leaves: Leaves = None,
    lda: Annotated[
        str | None, typer.Option(metavar="MATRIX", help="Take a matrix from `seqkit transform lda` or `hlda`.")
    ] = None,
    splice: Annotated[
        int | None, typer.Option(min=0, help="The --splice with which that matrix was made. [default: by its width]")
    ] = None,
    transforms: Transforms = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Tie triphone states by a decision tree, and give each one Gaussian. The alignments stay valid.

    Example: seqkit hmm tree --leaves 2000 mono.mdl exp/train ark:ali.ark 1.mdl
    """
    from seqkit.acoustic.model import read_acoustic_model, write_acoustic_model
    from seqkit.pipelines import steps

    may_replace(model)
    hmms = read_acoustic_model(model)
    hmms = steps.with_lda(hmms, lda, splice) if lda else hmms
    tied = steps.tree(hmms, data, alignments, leaves=leaves, transforms=transforms, beside=out, max_skipped=max_skipped)
    write_acoustic_model(out, tied)
    log.info("%d tied states", tied.pdfs)
