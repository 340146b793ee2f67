"""N-best lists as tab-separated text: a header, then utterance, rank from 1, named score columns, and words."""

from collections.abc import Iterable, Sequence


def nbest_header(columns: Iterable[str]) -> str:
    return "\t".join(["utterance", "rank", *columns, "words"]) + "\n"


def nbest_rows(key: str, columns: Sequence[Sequence[float]], strings: Iterable[str]) -> str:
    """The rows of one utterance. Each column has a score for each string."""
    row = key.replace("%", "%%") + "\t%d" + "\t%.4f" * len(columns) + "\t%s\n"
    ranks = range(1, len(columns[0]) + 1)
    return "".join([row % cells for cells in zip(ranks, *columns, strings, strict=True)])
