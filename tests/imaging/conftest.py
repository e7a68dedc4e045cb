"""The template as a person: a head whose anatomy is known, because the atlas was drawn on it."""

import numpy as np
import pytest

from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.t1.n4 import correct_bias
from mcnet.imaging.templates import bundled


@pytest.fixture(scope="session")
def head():
    return correct_bias(bundled("colin27_head").coarsened(2), np.eye(4))


@pytest.fixture(scope="session")
def mask(head):
    return head.like(bundled("colin27_mask").resampled(head, order=0).data > 0)


@pytest.fixture(scope="session")
def unmoved(head):
    return Warp.sampled(lambda points: points, head.thinned(8))
