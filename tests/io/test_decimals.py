import numpy as np

from seqkit.io.decimals import format_rows


def test_numbers_are_printed_as_printf_does():
    rng = np.random.default_rng(0)
    anything = rng.integers(0, 2**32, 50_000, np.uint32).view(np.float32)
    tens = (10.0 ** np.arange(-45, 39)).astype(np.float32)
    edges = [tens, np.nextafter(tens, 0), np.float32([0, -0.0, 100, 0.5, 1234567.5, 12345675, 9999999.0])]
    values = np.concatenate([anything[np.isfinite(anything)], rng.standard_normal(50_000, np.float32), *edges])
    assert format_rows(values[None]).decode().split() == [f"{value:.7g}" for value in values.tolist()]
