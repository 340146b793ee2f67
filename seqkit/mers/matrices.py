"""Transition matrices as text: a row a line, or for sparse ones the coordinate form of Matrix Market."""

import io
from collections.abc import Callable

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name, open_input, open_output
from seqkit.markov.chains import Chain
from seqkit.mers.chains import ChainProblem
from seqkit.mers.sheets import Numbers

_SLACK = 0.021  # in a row's sum, for probabilities that were rounded to two decimals


class DenseMatrix(ChainProblem):
    kind = "a transition matrix"

    def __init__(self, numbers: Numbers) -> None:
        self.numbers, columns, rows = numbers, (numbers.header or [])[1:], numbers.labels or []
        if rows != columns and sorted(rows) == sorted(columns):
            raise InputError(f"{numbers.name}: the rows and the columns name the states in different orders; sort both")
        super().__init__(_stochastic(Chain.from_matrix(numbers.values), numbers.place))

    def write(self, path: AnyPath, model: np.ndarray) -> None:
        matrix = np.zeros_like(self.numbers.values)
        matrix[self.chain.source, self.chain.target] = model
        self.numbers.write(path, matrix)


class SparseMatrix(ChainProblem):
    kind = DenseMatrix.kind

    def __init__(self, path: AnyPath) -> None:
        from scipy.io import mminfo, mmread
        from scipy.sparse import csr_array

        name = display_name(path)
        with open_input(path) as file:
            text = file.read().removeprefix(b"\xef\xbb\xbf")
        try:
            if b"\0" in text:  # SciPy's reader crashes on it
                raise ValueError("it holds binary data")
            rows, columns, entries, _, field, _ = mminfo(io.BytesIO(text + b"\n"))
            if not 0 < rows == columns <= 2 * entries <= len(text) or field not in ("real", "double", "integer"):
                raise ValueError("it must be square and real, with an entry in each row")
            matrix = csr_array(mmread(io.BytesIO(text + b"\n")), dtype=float).tocoo()
        except (ValueError, OverflowError) as error:
            raise InputError(f"{name} is no transition matrix in Matrix Market's form: {error}") from None
        chain = Chain(rows, matrix.row.astype(np.int64), matrix.col.astype(np.int64), matrix.data)
        super().__init__(_stochastic(chain, lambda row: f"{name}: row {row + 1}"))

    def write(self, path: AnyPath, model: np.ndarray) -> None:
        from scipy.io import mmwrite
        from scipy.sparse import coo_array

        states, source, target, _ = self.chain
        kept, text = model > 0, io.BytesIO()
        mmwrite(text, coo_array((model[kept], (source[kept], target[kept])), (states, states)), symmetry="general")
        with open_output(path) as file:
            file.write(text.getbuffer())


def _stochastic(chain: Chain, place: Callable[[int], str]) -> Chain:
    """The chain with rows that sum to exactly 1, if they nearly did."""
    states, source, target, probability = chain
    if len(bad := np.flatnonzero(~(probability >= 0))):
        raise InputError(f"{place(source[bad[0]])}: {probability[bad[0]]:g} is no probability")
    sums = np.bincount(source, probability, states)
    if len(bad := np.flatnonzero(np.abs(sums - 1) > _SLACK)):
        remedy = "a square table is a transition matrix, so divide each row by its sum"
        if np.abs(np.bincount(target, probability, states) - 1).max() <= _SLACK:
            remedy = "the columns do, so transpose the matrix"
        elif sums[bad[0]] == 0:
            remedy = "give a state that ends the sequence a 1 on the diagonal"
        raise InputError(f"{place(bad[0])}: this row sums to {sums[bad[0]]:g}, and not to 1; {remedy}")
    return chain._replace(probability=probability / sums[source])
