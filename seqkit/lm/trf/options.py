"""The settings of word clustering and of random fields. The command line reads them, so numpy is not imported."""

from dataclasses import dataclass

MIN_COUNT = 2
NUM_CLASSES, MAX_CLASSES = 200, 5000
MAX_PASSES = 100
AIS_CHAINS, AIS_STEPS = 10, 2000


@dataclass(frozen=True)
class TrfOptions:
    """The defaults are those of the authors' Penn Treebank recipe."""

    features: tuple[str, ...] = ("w", "c", "ws", "cs", "cpw")
    num_iters: int = 20_000
    num_samples: int = 100  # sentences drawn in each iteration
    num_chains: int = 12
    learning_rate: float = 1 / 3001
    decay_after: int = 2000  # iterations
    l2: float | None = None  # None is `L2_SENTENCES` over the number of sentences
    max_words: int = 100  # longer sentences are cut into pieces
    seed: int = 0


L2_SENTENCES = 1.7  # the authors' 4e-5 on their 42,068, which is a prior of one width for a text of any size
