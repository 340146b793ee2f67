"""MERS of a sparse transition matrix by SciPy's eigensolver, with the same figures: scipy_mers.py ALPHA IN OUT."""

import sys

import numpy as np
from scipy.io import mmread, mmwrite
from scipy.sparse import csr_array
from scipy.sparse.linalg import eigs


def leading(matrix):
    vector = np.abs(eigs(matrix, 1, which="LR", v0=np.ones(matrix.shape[0]), tol=1e-10)[1][:, 0])
    return vector / vector.sum()


def bits(chain, shares, probabilities):
    return -np.sum(shares.repeat(np.diff(chain.indptr)) * chain.data * np.log2(probabilities))


alpha, source, out = sys.argv[1:]
given = csr_array(mmread(source))
new = given.power(float(alpha))
new.data *= leading(new)[new.indices]
new.data /= new.sum(axis=1).repeat(np.diff(new.indptr))
before, after = leading(given.T), leading(new.T)
print(bits(given, before, given.data), bits(new, after, new.data), bits(new, after, given.data / new.data))
mmwrite(out, new, symmetry="general")
