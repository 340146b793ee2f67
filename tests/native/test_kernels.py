from typing import NamedTuple

import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.native import kernel, kernels, lanes

ARC = np.dtype([("target", np.int32), ("weight", np.float64)], align=True)


class Bundle(NamedTuple):
    cube: np.ndarray
    arcs: np.ndarray
    pair: tuple


@kernel
def _gather(bundle, flag, out):
    out[0], out[1] = bundle.cube[1, 2, 3], bundle.arcs[1].target + bundle.arcs[1].weight
    out[2], out[3] = bundle.pair[0] % 1000, bundle.pair[1]
    return len(bundle.arcs) if flag else -1


@kernel
def _pick(values, index):
    return values[index]


@kernel
def _clear(values):
    values[:] = 0


@kernel
def _lane_functions(x, y, out, sums):
    for start in range(0, len(x), lanes.WIDTH):
        a, b = lanes.load(x, start), lanes.load(y, start)
        lanes.store(out[0], start, lanes.exp(a))
        lanes.store(out[1], start, lanes.log(b))
        lanes.store(out[2], start, (lanes.maximum(a, lanes.fill(-3)) - 1) * 2 / b)
        lanes.store(out[3], start, lanes.floor(a))
        lanes.add_to(sums, 0, b)
    return lanes.total(lanes.load(y, 1))


@kernel
def _lane_total(values, start):
    return lanes.total(lanes.load(values, start))


def test_every_kind_of_argument_arrives():
    cube, arcs, out = np.arange(24, dtype=np.int16).reshape(2, 3, 4), np.array([(0, 0), (5, 0.25)], ARC), np.zeros(4)
    assert _gather(Bundle(cube, arcs, (2**62 + 1, -np.inf)), True, out) == 2
    assert out.tolist() == [23, 5.25, (2**62 + 1) % 1000, -np.inf]
    assert _gather(Bundle(cube, arcs, (np.int8(-1), np.float32(0.5))), np.False_, out) == -1
    assert out[2:].tolist() == [999, 0.5]


@pytest.mark.parametrize("values", [np.zeros(4)[::2], np.zeros((2, 2)).T, [0.0], "a", None])
def test_other_arguments_are_refused(values):
    with pytest.raises(TypeError):
        _pick(values, 0)


def test_a_read_only_array_is_read_but_never_written():
    values = np.ones(3)
    assert _clear(values) == 0
    assert not values.any()
    frozen = np.frombuffer(np.ones(3).tobytes())
    assert _pick(frozen, 2) == 1
    with pytest.raises(Exception, match="readonly"):
        _clear(frozen)


def test_lanes_agree_with_numpy():
    x, y = np.linspace(-80, 80, 1600, dtype=np.float32), np.geomspace(1e-30, 1e30, 1600).astype(np.float32)
    x[0] = -np.inf
    out, sums = lanes.zeros(4, 1600), np.zeros(lanes.WIDTH)
    total = _lane_functions(x, y, out, sums)
    x, y = x.astype(float), y.astype(float)
    np.testing.assert_allclose(out[0], np.exp(x), rtol=4e-7)
    np.testing.assert_allclose(out[1], np.log(y), rtol=3e-7, atol=1e-7)
    np.testing.assert_allclose(out[2], (np.maximum(x, -3) - 1) * 2 / y, rtol=3e-7)
    np.testing.assert_array_equal(out[3], np.floor(x))
    np.testing.assert_allclose(sums, y.reshape(-1, lanes.WIDTH).sum(0), rtol=1e-12)
    assert total == pytest.approx(y[1:17].sum(), rel=1e-6, abs=0)
    assert out.ctypes.data % 64 == 0


@pytest.mark.parametrize(("function", "last"), [(_pick, 19), (_lane_total, 4)])
def test_checked_mode_catches_an_index_out_of_bounds(monkeypatch, function, last):
    monkeypatch.setattr(kernels, "mode", lambda: "checked")
    checked, values = kernel(function.function), np.ones(20, np.float32)
    assert checked(values, last) > 0
    with pytest.raises(IndexError):
        checked(values, last + 1)


def test_an_unknown_mode_is_refused(monkeypatch):
    monkeypatch.setenv("SEQKIT_KERNELS", "fast")
    with pytest.raises(InputError, match="cached, numba, checked"):
        kernels.mode.__wrapped__()
