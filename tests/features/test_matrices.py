import numpy as np
import pytest

from seqkit.features.matrices import add_deltas


@pytest.mark.parametrize("dim", [1, 13, 16, 17, 40])
@pytest.mark.parametrize(("count", "order", "window"), [(1, 2, 2), (5, 0, 1), (30, 2, 2), (9, 3, 4)])
def test_deltas_are_repeated_slopes_at_any_width(dim, count, order, window):
    frames = np.random.default_rng(0).standard_normal((count, dim), np.float32)
    offsets = np.arange(-window, window + 1)
    reach = order * window
    slopes = [np.pad(frames, ((reach, reach), (0, 0)), "edge")]
    for _ in range(order):
        slopes.append(sum(k * np.roll(slopes[-1], -k, axis=0) for k in offsets) / (offsets @ offsets))

    expected = np.hstack(slopes)[reach : reach + count]
    np.testing.assert_allclose(add_deltas(frames, order, window), expected, atol=1e-5)
