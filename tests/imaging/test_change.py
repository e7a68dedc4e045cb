"""Change between two visits, where the truth is known."""

import numpy as np
import pytest

from mcnet.imaging.image import largest_solid
from mcnet.imaging.longitudinal.change import measure_change
from mcnet.imaging.regional import region_means
from mcnet.imaging.templates import bundled

LEFT_HIPPOCAMPUS_MM, LEFT, RIGHT = np.array([-25, -21, -10]), 36, 37


def percent_change(before, after, mask):
    """In each of the 90 cerebral regions."""
    growth = measure_change(before, after, mask).growth(mask)
    labels = bundled("aal").resampled(mask, order=0).data
    return 100 * (region_means(labels, growth, mask.data, 116)[:90] - 1)


def rescanned(head, seed, moved=lambda points: points):
    """With new noise, shading and gain. `moved` takes a point to where it was in `head`."""
    rng, points = np.random.default_rng(seed), head.points()
    shading = rng.uniform(0.5, 2) * np.exp(points @ rng.normal(0, 0.001, 3))
    values = (head.at(moved(points), order=3) + rng.normal(0, 8, len(points))) * shading
    return head.like(np.abs(values).reshape(head.shape).astype(np.float32))


def with_a_loss_of_10_percent(points):
    offsets = points - LEFT_HIPPOCAMPUS_MM
    inside = ((42 - np.linalg.norm(offsets, axis=1, keepdims=True)) / 16).clip(0, 1)
    return points + offsets * inside * (0.9 ** (-1 / 3) - 1)


def test_identical_scans_give_zero(head, mask):
    np.testing.assert_allclose(percent_change(head, head, mask), 0, atol=1e-3)


def test_noise_and_shading_give_next_to_nothing(head, mask):
    change = percent_change(rescanned(head, 1), rescanned(head, 2), mask)
    assert np.median(np.abs(change)) < 0.3 and abs(change.mean()) < 0.1


@pytest.mark.parametrize("percent", [-6, 3])
def test_a_known_scaling_is_recovered(head, mask, percent):
    later = rescanned(head, 2, lambda points: points * (1 + percent / 100) ** (-1 / 3))
    change = percent_change(rescanned(head, 1), later, mask)
    assert np.median(change) == pytest.approx(percent, rel=0.1)


def test_a_local_loss_is_read_on_its_own_side_and_swapped_visits_invert_it(head, mask):
    first, second = rescanned(head, 1), rescanned(head, 2, with_a_loss_of_10_percent)
    forwards, backwards = percent_change(first, second, mask), percent_change(second, first, mask)
    assert forwards[LEFT] == pytest.approx(-10, abs=1.2) and abs(forwards[RIGHT]) < 1.2
    round_trip = (1 + forwards / 100) * (1 + backwards / 100)
    assert np.median(np.abs(round_trip - 1)) < 0.001
    assert round_trip[LEFT] == pytest.approx(1, abs=0.005)


def test_two_skull_strippers_edges_are_no_change(head, mask):
    generous = largest_solid(mask.distance_outside() < 3)
    tight = mask.like(~mask.data).distance_outside() > 2
    before, after = (head.like(head.data * each) for each in (generous, tight))
    assert np.abs(percent_change(before, after, mask)).max() < 0.5
