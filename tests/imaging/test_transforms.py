import ants
import numpy as np

from mcnet.imaging.image import Image
from mcnet.imaging.registration.motion import from_parameters
from mcnet.imaging.registration.transforms import Warp, load_linear, save_linear

GRID = Image.box((-20, -20, -20), (20, 24, 28), 2)
POINTS = GRID.points(np.ones(GRID.shape, bool))
BLOB = GRID.like(np.exp(-((POINTS - [3, -2, 4]) ** 2).sum(1) / 30).reshape(GRID.shape))


def moved_by_ants(folder, transform):
    BLOB.save(folder / "blob.nii")
    blob = ants.image_read(str(folder / "blob.nii"))
    return ants.apply_transforms(blob, blob, [str(transform)]).numpy()


def test_ants_reads_our_rigid_transform_as_we_mean_it(tmp_path):
    rigid = from_parameters(np.array([3, -1, 2, 0.2, 0.1, -0.3]), np.zeros(3))
    save_linear(rigid, tmp_path / "rigid.txt")
    np.testing.assert_allclose(load_linear(tmp_path / "rigid.txt"), rigid)
    ours = BLOB.resampled(GRID, rigid).data
    np.testing.assert_allclose(moved_by_ants(tmp_path, tmp_path / "rigid.txt"), ours, atol=0.01)


def test_ants_reads_our_warp_and_its_jacobian_is_exact(tmp_path):
    matrix = np.array([[0.1, 0.05, 0], [0, -0.2, 0.02], [0.03, 0, 0.05]])
    warp = Warp(GRID.like((POINTS @ matrix.T + 1).reshape(*GRID.shape, 3).astype(np.float32)))
    warp.save(tmp_path / "warp.nii.gz")
    ours = BLOB.at(warp(POINTS)).reshape(GRID.shape)
    np.testing.assert_allclose(moved_by_ants(tmp_path, tmp_path / "warp.nii.gz"), ours, atol=0.01)
    np.testing.assert_allclose(warp.jacobian().data, np.linalg.det(np.eye(3) + matrix), rtol=1e-4)
