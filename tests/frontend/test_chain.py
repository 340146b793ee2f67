import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.features.cmvn import apply_cmvn, cmvn_stats
from seqkit.features.options import MfccOptions
from seqkit.frontend.chain import FeatureSource, FrontEnd


@given(count=st.integers(2, 150), dim=st.integers(1, 20), rows=st.integers(1, 40), affine=st.booleans())
def test_the_chain_equals_its_definition(count, dim, rows, affine):
    rng = np.random.default_rng(count)
    raw, matrix = rng.normal(3, 2, (count, dim)).astype(np.float32), rng.normal(size=(rows, 5 * dim + affine))
    padded = np.pad(raw - raw.mean(axis=0, dtype=float), ((4, 4), (0, 0)), "edge")

    def slope(x):
        return (x[3:-1] - x[1:-3] + 2 * (x[4:] - x[:-4])) / 10

    deltas = np.hstack([padded[4:-4], slope(padded)[2:-2], slope(slope(padded))])
    spliced = np.hstack([padded[at : at + count] for at in range(2, 7)] + [np.ones((count, int(affine)))])
    source, stats = FeatureSource(dim), cmvn_stats(raw)
    np.testing.assert_allclose(FrontEnd(source).apply(raw, stats), deltas, atol=1e-5)
    projected = FrontEnd(source, splice=2, projection=matrix).apply(raw, stats)
    np.testing.assert_allclose(projected, spliced @ matrix.T, atol=2e-4)


def test_a_constant_column_stays_zero_over_very_many_frames():
    frames = np.tile(np.float32([[-15.942385, 1], [-15.942385, 3]]), (500_000, 1))
    normalised = apply_cmvn(frames, cmvn_stats(frames), norm_vars=True)
    np.testing.assert_allclose(normalised[:2], [[0, -1], [0, 1]], atol=1e-6)


def test_a_front_end_survives_storing_and_nonsense_is_refused():
    source = FeatureSource.of(MfccOptions(sample_frequency=22050))
    info, arrays = FrontEnd(source, True, 0, 1, np.ones((5, 39))).store()
    restored = FrontEnd.restore(json.loads(json.dumps(info)), arrays)
    assert (restored.source, restored.norm_vars, restored.dim, restored.frame_shift) == (source, True, 5, 220 / 22050)
    wrong_rate = source.store() | {"options": {"sample_frequency": "16k"}}
    for change in ({"splice": 2}, {"deltas": -1}, {"source": {"kind": "mfcc"}}, {"source": wrong_rate}):
        with pytest.raises((ValueError, KeyError, TypeError)):
            FrontEnd.restore(info | change, arrays)
