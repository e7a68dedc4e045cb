"""Registration to the template, through a warp that is known."""

import numpy as np
from scipy import ndimage

from mcnet.imaging.registration.to_template import normalise
from mcnet.imaging.registration.transforms import Warp


def test_a_known_size_and_warp_are_undone(head, mask):
    coarse, size = head.thinned(2), np.array([1.08, 1.03, 1.12])
    noise = np.random.default_rng(0).normal(size=(*coarse.shape, 3))
    shifts = ndimage.gaussian_filter(noise, (5, 5, 5, 0), mode="wrap")
    known = Warp(coarse.like((2 * shifts / shifts.std()).astype(np.float32)))
    source = known(head.points() * size)
    person = head.like(head.at(source).reshape(head.shape))
    inside = mask.at(source, order=0).reshape(head.shape)

    found = normalise(person, mask.like(inside), np.diag([0.94, 0.96, 0.88, 1]), 2)
    points, source = head.points(inside), source[inside.ravel()]
    # The template is an average brain, so that even the unwarped head has a warp of its own.
    expected = normalise(head, mask, np.eye(4), 2).to_template(source)
    error_mm = np.linalg.norm(found.to_template(points) - expected, axis=1)
    assert np.median(np.linalg.norm(source - points * size, axis=1)) > 2.5
    assert np.median(error_mm) < 1.2
    round_trip = found.to_brain(found.to_template(points)) - points
    assert np.percentile(np.linalg.norm(round_trip, axis=1), 99) < 0.3
    assert found.to_brain.jacobian().data.min() > 0.1
