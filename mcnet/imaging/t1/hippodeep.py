"""Hippodeep's hippocampus network (Thyreau et al. 2018), run from its published weights."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import relu_

from mcnet.imaging.t1.hdbet import cpu_precision

BORDER = 2  # voxels that its unpadded first layers lose on each side


class Hippodeep:
    """A small residual network that finds the hippocampus roughly, and then refines its edge."""

    def __init__(self, weights: Path) -> None:
        self.weights = torch.load(weights, map_location="cpu", weights_only=True)
        self.precision = cpu_precision()

    @torch.inference_mode()
    def probability(self, side: Tensor) -> Tensor:
        """Turn a z-scored box (48, 72, 64), lateral to medial, into probabilities (44, 68, 60)."""
        x = side[None, None].to(self.precision)
        for name in ("conv0a_0", "conv0a_1", "conv0a", "convf1"):
            x = relu_(self.convolve(name, x, padding="valid"))
        fine = x

        x = self.halve(x, "bn1", "convout0", "convout1")
        x = self.halve(x, "bn2", "convout2p", "convout2")
        for name in ("convlx3", "convlx5"):
            x = functional.interpolate(relu_(self.convolve(name, x)), scale_factor=2)
        rough = self.convolve("convlx8", relu_(self.convolve("convlx7", x))).sigmoid_()

        near = self.convolve("blur", rough).sigmoid_()
        edges = functional.leaky_relu_(self.convolve("conv_extract", near * fine))
        x = relu_(self.convolve("convmix", torch.cat([rough, edges], dim=1)))
        return self.convolve("convout1x", x).float().sigmoid_()[0, 0]

    def halve(self, x: Tensor, norm: str, first: str, second: str) -> Tensor:
        """Apply max pooling, then a residual block."""
        x = functional.max_pool3d(x, 2)
        parts = ("running_mean", "running_var", "weight", "bias")
        mean, variance, scale, shift = (self.weights[f"{norm}.{part}"] for part in parts)
        change = functional.batch_norm(x, mean, variance, scale, shift)
        return relu_(self.convolve(second, relu_(self.convolve(first, change))) + x)

    def convolve(self, name: str, x: Tensor, padding: str = "same") -> Tensor:
        """Apply the named convolution."""
        weight, bias = (self.weights[f"{name}.{part}"].to(x.dtype) for part in ("weight", "bias"))
        x = x.contiguous(memory_format=torch.channels_last_3d)
        return functional.conv3d(x, weight, bias, padding=padding)
