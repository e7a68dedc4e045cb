"""The HD-BET version 1 network (Isensee et al. 2019), as functions over its published weights."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

VOXEL_MM = 1.5


def cpu_precision() -> torch.dtype:
    """Choose the type that the network computes in.

    Where the CPU has it, bfloat16 is over twice as fast and moves one voxel in 10,000.
    """
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


class HdBet:
    """A residual 3D U-Net with five levels."""

    def __init__(self, weights: Path) -> None:
        state = torch.load(weights, map_location="cpu", weights_only=True)
        self.precision = cpu_precision()
        # Nearly half the weights are denormal, which makes a CPU some thirty times slower.
        self.weights = {name: value * (value.abs() > 1e-12) for name, value in state.items()}

    @torch.inference_mode()
    def brain_logit(self, head: Tensor) -> Tensor:
        """Turn a z-scored head (z, y, x), each side a multiple of 16, into log-odds of brain."""
        x = self.convolve("init_conv", head[None, None].to(self.precision))
        skips = []
        for level in range(1, 5):
            skips.append(self.activate(f"down{level}.bn", self.context(level, x)))
            x = self.convolve(f"down{level}.downsample", skips[-1], stride=2)
        x = self.activate("bn_after_context5", self.context(5, x))

        for level in range(1, 5):
            x = functional.interpolate(x, scale_factor=2, mode="trilinear", align_corners=True)
            x = self.layer(f"up{level}.upsample_conv", f"up{level}.bn", x)
            x = torch.cat([skips.pop(), x], dim=1)
            if skips:
                x = self.layer(f"loc{level}.conv1", f"loc{level}.bn_1", x)
                x = self.layer(f"loc{level}.conv2", f"loc{level}.bn_2", x)
        x = self.layer("end_conv_1", "end_conv_1_bn", x)
        x = self.layer("end_conv_2", "end_conv_2_bn", x)
        background, brain = self.convolve("seg_layer", x)[0].float()
        return brain - background

    def context(self, level: int, x: Tensor) -> Tensor:
        """Apply one level's residual block."""
        name = f"context{level}"
        change = self.layer(f"{name}.conv1", f"{name}.bn_2", self.activate(f"{name}.bn_1", x))
        return self.convolve(f"{name}.conv2", change).add_(x)

    def layer(self, convolution: str, norm: str, x: Tensor) -> Tensor:
        """Convolve, normalise and rectify."""
        return self.activate(norm, self.convolve(convolution, x))

    def convolve(self, name: str, x: Tensor, stride: int = 1) -> Tensor:
        """Apply the named convolution, with padding that keeps the size."""
        weight = self.weights[f"{name}.weight"].to(x.dtype)
        bias = self.weights[f"{name}.bias"].to(x.dtype) if f"{name}.bias" in self.weights else None
        x = x.contiguous(memory_format=torch.channels_last_3d)
        return functional.conv3d(x, weight, bias, stride, padding=weight.shape[-1] // 2)

    def activate(self, name: str, x: Tensor) -> Tensor:
        """Apply instance normalisation (as batch normalisation of one) and a leaky ReLU."""
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.leaky_relu_(functional.batch_norm(x, None, None, scale, shift, True))
