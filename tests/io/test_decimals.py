import numpy as np
import pytest

from seqkit.io.decimals import format_rows, parse_rows


def test_numbers_are_printed_as_printf_does():
    rng = np.random.default_rng(0)
    anything = rng.integers(0, 2**32, 50_000, np.uint32).view(np.float32)
    tens = (10.0 ** np.arange(-45, 39)).astype(np.float32)
    edges = [tens, np.nextafter(tens, 0), np.float32([0, -0.0, 100, 0.5, 1234567.5, 12345675, 9999999.0])]
    values = np.concatenate([anything[np.isfinite(anything)], rng.standard_normal(50_000, np.float32), *edges])
    assert format_rows(values[None]).decode().split() == [f"{value:.7g}" for value in values.tolist()]


def test_rows_are_read_as_numpy_reads_them():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(500, 7)) * 10.0 ** rng.integers(-30, 30, (500, 7))).astype(np.float32)
    text = format_rows(values)
    np.testing.assert_array_equal(parse_rows(text), np.array(text.split(), np.float32).reshape(500, 7))


@pytest.mark.parametrize("text", [b"1 2\n3", b"1\n2 3\n", b"1 x", b"1,2", b"nan", b"1 i", b"1e", b"1;2", b"1\0 2"])
def test_other_text_is_not_taken_for_rows(text):
    assert parse_rows(text) is None
