"""Smooth changes of brightness across a head, as the exponential of a polynomial."""

from itertools import product

import numpy as np

from mcnet.imaging.image import Image


def fit_bias_field(head: Image, inside: np.ndarray, anatomy: np.ndarray, degree: int) -> Image:
    """Fit the gain by which `head` varies over `inside`, beyond what `anatomy` explains."""
    terms, values = _terms(head.shape, degree), head.data[inside]
    columns = np.column_stack([terms[inside], anatomy])
    logs, trust = np.log(values.clip(1e-3 * values.mean())), np.ones(len(values))
    for _ in range(6):
        weighted = columns.T * trust
        fit = np.linalg.lstsq(weighted @ columns, weighted @ logs, rcond=None)[0]
        trust = 1 / (1 + ((logs - columns @ fit) / 0.15) ** 2)
    field = terms @ fit[: terms.shape[-1]]
    # Away from the brain a polynomial is a guess, and must not blow up the neck.
    field = field.clip(field[inside].min() - 0.1, field[inside].max() + 0.1)
    return head.like(np.exp(field - np.median(field[inside])).astype(np.float32))


def divide_out(field: Image, head: Image) -> Image:
    """Divide `head` by a bias `field` that lies on a thinned copy of its grid."""
    return head.like(head.data / field.spread_over(head))


def _terms(shape: tuple[int, ...], degree: int) -> np.ndarray:
    x, y, z = np.ix_(*(np.linspace(-1, 1, size) for size in shape))
    powers = (each for each in product(range(degree + 1), repeat=3) if sum(each) <= degree)
    return np.stack([x**i * y**j * z**k for i, j, k in powers], axis=-1)
