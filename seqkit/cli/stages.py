"""What the whole stages under `seqkit hmm` share: their options, and opening their inputs."""

from typing import TYPE_CHECKING

from seqkit import defaults
from seqkit.cli.arguments import Beam, RetryBeam
from seqkit.cli.common import MaxSkipped
from seqkit.cli.sharding import Cmd, Jobs
from seqkit.errors import MAX_SKIPPED

if TYPE_CHECKING:
    from seqkit.acoustic.model import AcousticModel
    from seqkit.corpus.lexicon import Lexicon
    from seqkit.pipelines.schedule import Options


def stage_options(
    beam: Beam = defaults.ALIGN_BEAM,
    retry_beam: RetryBeam = defaults.RETRY_BEAM,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    jobs: Jobs = 1,
    cmd: Cmd = None,
) -> "Options":
    from seqkit.pipelines.schedule import Options
    from seqkit.pipelines.shards import Shards
    from seqkit.search.aligner import Beams

    return Options(beams=Beams(beam, retry_beam), max_skipped=max_skipped, shards=Shards(jobs, cmd))


def read_inputs(lexicon: str, previous: str) -> "tuple[Lexicon, AcousticModel]":
    from seqkit.acoustic.model import read_acoustic_model
    from seqkit.corpus.lexicon import read_lexicon

    return read_lexicon(lexicon), read_acoustic_model(previous)
