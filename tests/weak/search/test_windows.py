import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suite.weak.search.windows import BINS, widening_edges, windows_over


@given(st.lists(st.sampled_from([0, 3, 500]), min_size=2, max_size=60), st.sets(st.integers(1, 14), min_size=1))
def test_every_window_has_events_in_it_and_in_separate_sidebands_on_both_sides(counts, widths):
    for window in windows_over(np.array(counts), list(widths)):
        lower, inside, upper = window.regions(len(counts))
        assert len(inside) in widths and min(len(lower), len(upper)) >= 2
        assert lower[0] >= 0 and lower[-1] + 1 < inside[0] and inside[-1] + 1 < upper[0] and upper[-1] < len(counts)
        assert all(sum(counts[number] for number in region) >= 20 for region in (lower, inside, upper))


@pytest.mark.parametrize(("shape", "least", "most"), [("uniform", 0.97, 1.03), ("exponential", 1.03, 1.2)])
def test_bins_widen_only_where_the_spectrum_falls_and_ignore_a_stray_event(shape, least, most):
    z = np.r_[getattr(np.random.default_rng(0), shape)(size=20_000), 1e9]
    edges = widening_edges(z)
    growth = np.diff(edges)[1:] / np.diff(edges)[:-1]
    assert len(edges) == BINS + 1 and edges[-1] < 10
    assert least < growth.min() and growth.max() < most
    assert widening_edges(1000 * z - 7) == pytest.approx(1000 * edges - 7)
