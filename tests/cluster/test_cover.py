import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unbend.distributed.cover import quotas


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=50), st.floats(0.001, 1))
def test_quotas_fill_the_sample_from_the_rows_that_there_are(sizes, share):
    sizes = np.array(sizes)
    found = quotas(sizes, total := int(share * sizes.sum()))
    assert found.sum() == total
    assert ((found >= 0) & (found <= sizes)).all()


def test_small_regions_get_a_floor_and_the_others_their_proportion():
    assert quotas(np.array([600_000, 300_000, 500, 30]), 9230).tolist() == [6000, 3000, 200, 30]
