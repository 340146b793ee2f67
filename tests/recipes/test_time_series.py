import runpy

import numpy as np

from tests.recipes.running import ROOT


def test_the_first_lead_is_read_from_format_212(tmp_path):
    first, second = np.random.default_rng(0).integers(2048, size=(2, 6001)).tolist()
    pairs = [(a + (b >> 8 << 12) + ((b & 255) << 16)).to_bytes(3, "little") for a, b in zip(first, second, strict=True)]
    (tmp_path / "100.dat").write_bytes(b"".join(pairs))
    read = runpy.run_path(str(ROOT / "egs/time-series/split.py"))["read"]
    assert read(str(tmp_path / "100.dat")).tolist() == first[:6000]
