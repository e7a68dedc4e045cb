"""Tissues, lesions, infarcts and intracranial volume, on the template head with planted changes."""

import numpy as np
import pytest

from mcnet.imaging.image import Image
from mcnet.imaging.regional import region_sums
from mcnet.imaging.t1.infarct import find_infarct
from mcnet.imaging.t1.intracranial import intracranial_mm3
from mcnet.imaging.t1.tissue import segment
from mcnet.imaging.templates import bundled
from mcnet.imaging.tissue_maps import CSF, GREY, WHITE

CAUDATES = [70, 71]


@pytest.fixture(scope="module")
def healthy(head, mask, unmoved):
    return segment(head, mask, unmoved)


def grey_mm3(found):
    labels = bundled("aal").resampled(found.tissues, order=0).data
    return region_sums(labels, found.tissues.data[..., GREY], 116)[:90] * found.tissues.voxel_mm3


def level(head, found, tissue):
    return np.median(head.data[found.tissues.data[..., tissue] > 0.95])


def ball(grid, centre_mm, radius_mm):
    return (np.linalg.norm(grid.points() - centre_mm, axis=1) < radius_mm).reshape(grid.shape)


def test_the_tissues_fill_the_mask_and_hold_their_parts(healthy, mask):
    shares = healthy.tissues.data
    np.testing.assert_allclose(shares.sum(axis=-1), mask.data, atol=1e-5)
    assert shares.min() >= 0
    assert (healthy.ventricles.data <= shares[..., CSF] + 1e-5).all()
    assert (healthy.lesions.data <= shares[..., WHITE] + 1e-5).all()


def test_known_tissues_are_recovered_through_shading_and_noise(head, mask, unmoved, healthy):
    rng = np.random.default_rng(0)
    truth = np.eye(3)[healthy.tissues.data.argmax(axis=-1)] * mask.data[..., None]
    shading = np.exp(head.points() @ [0.001, -0.0005, 0.0007]).reshape(head.shape)
    scan = (truth @ [100, 350, 500] + rng.normal(0, 10, head.shape)) * shading
    found = segment(head.like(scan.astype(np.float32)), mask, unmoved).tissues.data
    assert (found.argmax(axis=-1) == truth.argmax(axis=-1))[mask.data].mean() > 0.96
    for tissue in (GREY, WHITE):
        assert found[..., tissue].sum() == pytest.approx(truth[..., tissue].sum(), rel=0.04)


def test_lesions_as_dark_as_cortex_are_not_grey_matter(head, mask, unmoved, healthy):
    beside = healthy.ventricles.like(healthy.ventricles.data > 0.5).distance_outside() < 7
    above = (head.points()[:, 2] > 20).reshape(head.shape)
    planted = head.like(beside & above & (healthy.tissues.data[..., WHITE] > 0.9))
    scan = head.like(np.where(planted.data, level(head, healthy, GREY), head.data))
    found = segment(scan, mask, unmoved)
    gained = found.lesions.volume_mm3 - healthy.lesions.volume_mm3
    assert planted.volume_mm3 > 15000 and 0.6 < gained / planted.volume_mm3 < 1.1
    np.testing.assert_allclose(grey_mm3(found)[CAUDATES], grey_mm3(healthy)[CAUDATES], rtol=0.06)
    assert not find_infarct(found.tissues, found.ventricles, found.lesions, unmoved).data.any()


@pytest.mark.parametrize("tissue", [CSF, GREY])
def test_an_infarct_is_found_where_it_is(head, mask, unmoved, healthy, tissue):
    planted = ball(head, (-45, -15, 25), 25) & mask.data
    scan = head.like(np.where(planted, level(head, healthy, tissue), head.data))
    found = segment(scan, mask, unmoved)
    infarct = find_infarct(found.tissues, found.ventricles, found.lesions, unmoved).data
    assert 2 * (infarct & planted).sum() / (infarct.sum() + planted.sum()) > 0.7


def test_intracranial_volume_stays_when_the_sulci_widen(head, mask, healthy):
    x, y, _ = head.points().T.reshape(3, *head.shape)
    sulci = mask.data & (y % 24 < 4) & (np.abs(x) > 25)
    atrophied = head.like(np.where(sulci, level(head, healthy, CSF), head.data))
    assert sulci.sum() > 0.08 * mask.data.sum()
    found = intracranial_mm3(atrophied, mask.like(mask.data & ~sulci))
    assert found == pytest.approx(intracranial_mm3(head, mask), rel=0.015)


def test_intracranial_volume_scales_with_the_head(head, mask):
    smaller = (Image(each.data, np.diag([0.9, 0.9, 0.9, 1]) @ each.affine) for each in (head, mask))
    expected = 0.9**3 * intracranial_mm3(head, mask)
    assert intracranial_mm3(*smaller) == pytest.approx(expected, rel=0.01)
