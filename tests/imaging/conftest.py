"""The template as a person: a head whose anatomy is known, because the atlas was drawn on it."""

import numpy as np
import pytest

from mcnet.imaging.atlas import bundled
from mcnet.imaging.bias import correct_bias
from mcnet.imaging.transforms import Warp


@pytest.fixture(scope="session")
def head():
    return correct_bias(bundled("colin27_head").coarsened(2), np.eye(4))


@pytest.fixture(scope="session")
def mask(head):
    return head.like(bundled("colin27_mask").resampled(head, order=0).data > 0)


@pytest.fixture(scope="session")
def unmoved(head):
    return Warp.sampled(lambda points: points, head.thinned(8))
