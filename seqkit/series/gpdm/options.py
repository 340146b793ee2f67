"""The options of a GPDM. No numpy here."""

from dataclasses import dataclass

from seqkit.series.options import Options, option


@dataclass(kw_only=True, eq=False)
class GpdmOptions(Options):
    order: int = option(2, "Earlier latent points on which each one depends.", 1, 2)
    topology: str = option(
        "auto", "Takes of one thing, or a running series.", choices=("auto", "ergodic", "left-to-right")
    )
    num_iters: int = option(150, "Most iterations of training.")
    latent_dim: int = option(0, "Dimensions of the hidden point; 0 to choose from the data.", 0, 20)
    inducing: int = option(0, "Points of the sparse form; 0 to choose from the data.", 0, 1000)
    dense: bool = option(False, "The exact form, whose time grows with the cube of the samples.")
    particles: int = option(1000, "Of the filter that scores. More give a higher, truer score.", 1, 20_000)
