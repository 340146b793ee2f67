"""The options of the intermediate-state HMM. No numpy here."""

from dataclasses import dataclass

from seqkit.series.options import Options, option


@dataclass(kw_only=True, eq=False)
class IntermediateOptions(Options):
    states: int = option(8, "Templates.", 1, 300)
    resolution: int = option(4, "Grid states for each template. 1 gives an ordinary left-to-right HMM.", 1, 16)
    num_iters: int = option(20, "Most iterations of training.")
    tolerance: float = option(1e-4, "Stop at an iteration that gains less, in nats a sample.")
    variance_floor: float = option(0.01, "The least variance, as a share of a single state's.", 1e-12, 1)
