import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from suite.weak.data.batches import bin_epochs, mixed_rows
from suite.weak.data.events import bin_events

# In halves, so that many values of z lie on an edge.
EVENTS = st.lists(st.tuples(st.integers(0, 16), st.booleans(), st.floats(0.1, 5)), min_size=1, max_size=40)


def binned(rows):
    halves, labels, weights = map(torch.tensor, zip(*rows, strict=True))
    numbers = torch.arange(len(rows))[:, None]
    return halves / 2, bin_events(numbers, halves / 2, labels, weights, torch.arange(9.0))


@given(EVENTS)
def test_bins_and_fractions_agree_with_numpys_histograms(rows):
    z, events = binned(rows)
    weights = (None, events.weights.double().numpy(), (events.weights * events.labels).double().numpy())
    counts, totals, signal = (np.histogram(z, np.arange(9), weights=one)[0] for one in weights)
    assert events.bins.bincount(minlength=8).tolist() == counts.tolist()
    assert events.fractions.tolist() == pytest.approx(signal / np.where(counts, totals, 1), abs=1e-6)
    assert events.bin_shares().tolist() == pytest.approx(totals / totals.sum(), abs=1e-6)


@given(EVENTS)
def test_an_epoch_of_whole_bins_meets_each_event_once_with_its_bins_fraction(rows):
    _, events = binned(rows)
    epochs = bin_epochs(events, "all", shuffle=True)
    batches = list(epochs)
    assert len(batches) == len(epochs) == len(events.bins.unique())
    assert torch.cat([batch.features[:, 0] for batch in batches]).sort().values.tolist() == list(range(len(rows)))
    assert all((events.fractions[batch.bins] == batch.fraction).all() for batch in batches)
    over_steps = np.mean([batch.relative_size * (batch.features[:, 0] @ batch.weights) for batch in batches])
    assert over_steps == pytest.approx(np.average(np.arange(len(rows)), weights=events.weights), rel=1e-4)


@given(EVENTS, st.integers(1, 5))
def test_a_sample_stays_in_its_bin_and_takes_a_small_bin_whole(rows, size):
    _, events = binned(rows)
    for batch, number in zip(bin_epochs(events, size, shuffle=False), events.bins.unique(), strict=True):
        members, drawn = (events.bins == number).nonzero()[:, 0].tolist(), batch.features[:, 0].tolist()
        assert drawn == members if len(members) <= size else len(drawn) == size and set(drawn) <= set(members)


def test_shuffling_gives_each_epoch_another_order(events_in):
    torch.manual_seed(0)
    epochs = bin_epochs(events_in(*[(1, 1)] * 12), "all", shuffle=True)
    first, second = ([int(batch.bins[0]) for batch in epochs] for _ in range(2))
    assert first != second and sorted(first) == sorted(second) == list(range(12))


def test_whole_mixed_steps_share_out_all_events(events_in):
    steps = mixed_rows(events_in((5, 6), (7, 1)), "all", 3)
    assert len(steps) == 3 and sorted(torch.cat(steps).tolist()) == list(range(19))


@pytest.mark.parametrize("shuffle", [True, False])
def test_an_epoch_is_drawn_before_its_first_step_and_as_if_step_by_step(shuffle):
    sizes = [9, 2, 30, 4, 17]
    _, events = binned([(2 * number, True, 1.0) for number, size in enumerate(sizes) for _ in range(size)])
    torch.manual_seed(0)
    expected = []
    for number in torch.randperm(5).tolist() if shuffle else range(5):
        positions = torch.randint(sizes[number], (4,)) if sizes[number] > 4 else torch.arange(sizes[number])
        expected.append((sum(sizes[:number]) + positions).tolist())
    at_the_end = torch.get_rng_state()

    torch.manual_seed(0)
    for batch, rows in zip(bin_epochs(events, 4, shuffle), expected, strict=True):
        assert batch.features[:, 0].tolist() == rows and torch.equal(torch.get_rng_state(), at_the_end)
