import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.similarity.vectors import Kernel


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_kernels_equal_their_formulas(degree):
    a, b = np.random.default_rng(degree).normal(size=(2, 6, 4))
    poly = [[(0.3 * x @ y + 2) ** degree for y in b] for x in a]
    rbf = [[np.exp(-((x - y) ** 2).sum() / 4) for y in b] for x in a]
    np.testing.assert_allclose(Kernel("poly", 0.3, degree, 2.0).gram(a, b), poly, rtol=1e-12)
    np.testing.assert_allclose(Kernel("rbf").gram(a, b), rbf, rtol=1e-12)


@pytest.mark.parametrize("wrong", [{"kind": "cubic"}, {"gamma": 0}, {"gamma": np.nan}, {"degree": 1.5}, {"coef0": -1}])
def test_what_is_no_inner_product_is_refused(wrong):
    with pytest.raises(InputError):
        Kernel(**wrong)
