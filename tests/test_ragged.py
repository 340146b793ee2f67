from itertools import accumulate, chain, groupby, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqkit.ragged import batch_edges, gather, offsets


@given(st.lists(st.lists(st.integers(0, 99), max_size=4), min_size=1), st.lists(st.integers(0, 99)))
def test_gathered_rows_are_those_that_lists_give(rows, numbers):
    picked = [number % len(rows) for number in numbers]
    items = np.array(list(chain(*rows)), int)

    first, places = gather(offsets(list(map(len, rows))), np.array(picked, int))

    assert [items[places[start:stop]].tolist() for start, stop in pairwise(first)] == [rows[i] for i in picked]


@given(st.lists(st.integers(0, 30)))
def test_a_batch_has_the_rows_that_start_in_one_stretch(sizes):
    starts = [0, *accumulate(sizes)][:-1]
    expected = [len(list(rows)) for _, rows in groupby(starts, lambda start: start // 10)]
    assert np.diff(batch_edges(offsets(sizes), 10)).tolist() == expected
