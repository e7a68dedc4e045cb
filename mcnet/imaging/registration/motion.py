"""Head motion between the frames of one BOLD run or dynamic PET."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from mcnet.imaging.image import Image
from mcnet.imaging.registration import least_squares

PARAMETERS = ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]


class MotionTracker:
    """Follows the head from frame to frame, against one reference image."""

    def __init__(self, reference: Image, sigma_mm: float) -> None:
        self.sigma_mm = sigma_mm
        blurred = reference.smoothed(sigma_mm)
        bright = blurred.data > 0.3 * np.percentile(blurred.data, 98)
        self.centre = blurred.points(bright).mean(axis=0)
        region = ndimage.binary_dilation(bright)
        # The blur of the outermost slices depends on what is beyond them, which moves.
        region &= np.pad(np.ones(np.subtract(region.shape, 4), bool), 2)
        points = least_squares.scatter(blurred.like(region), 12000)
        self.target = least_squares.Target(points, blurred.at(points))
        self.last = np.eye(4)

    def locate(self, frame: Image) -> np.ndarray:
        """Find the transform from the reference to the same point of the head in `frame`."""
        self.last = least_squares.register(
            frame.smoothed(self.sigma_mm), self.target, self.last
        ).transform
        return self.last


def to_parameters(transform: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Express a rigid transform as `PARAMETERS`, in mm and radians about `centre`."""
    shift = transform[:3, :3] @ centre + transform[:3, 3] - centre
    return np.concatenate([shift, Rotation.from_matrix(transform[:3, :3]).as_euler("xyz")])


def from_parameters(parameters: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Build the (4, 4) transform that `to_parameters` describes."""
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_euler("xyz", parameters[3:]).as_matrix()
    transform[:3, 3] = centre + parameters[:3] - transform[:3, :3] @ centre
    return transform
