"""A text model's large layers in 8 bits, for processors with no bf16.

A few inputs of each layer are huge, and plain dynamic quantisation leaves no steps for the rest. So each input is
centred and scaled first (SmoothQuant, Xiao et al., 2023), and each token has a range of its own. oneDNN multiplies.
"""

# The libraries' own quantisation loses links or time. LaBSE encoded 1,000 Japanese names of DBP5L and their 1,000
# English partners on one thread of an AMD EPYC with AVX2, with torch 2.16:
#
#                                             CPU seconds         cosine with fp32    nearest name
#                                             set-up   encoding   mean     lowest     is the partner
#   fp32                                      0        31         1        1          87.5%
#   this module                               5        19         0.999    0.994      87.9%
#   torch.ao's quantize_dynamic, per channel  1        18         0.779    0.437      76.5%
#   ONNX Runtime 1.32, dynamic, per channel   14       17         0.898    0.596      84.5%
#   torchao 0.18, dynamic int8, not compiled  It was stopped after 75 seconds, at 410 names.

from collections.abc import Callable

import torch
from babel import Locale
from torch import Tensor, nn

INPUT_STEPS = 127  # With more, the processor's 16-bit sums of two products would overflow.
WEIGHT_STEPS = 127  # There are this many on each side of zero.
MIN_LAYER_WEIGHTS = 2**18  # A smaller layer costs too little to gain by 8 bits.
CALIBRATION_LOCALES = ("en", "fr", "ru", "el", "ja", "zh", "ar", "hi")
CALIBRATION_STRIDE = 24  # One in this many of each language's names of countries is used.


def is_available() -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2"))


def quantise(model: nn.Module, run: Callable[[list[str]], object]) -> None:
    """Replace the model's large linear layers. `run` puts names through the model, which shows each layer's inputs."""
    layers = {
        name: layer
        for name, layer in model.named_modules()
        if type(layer) is nn.Linear and layer.weight.numel() >= MIN_LAYER_WEIGHTS
    }
    inputs: dict[nn.Module, list[Tensor]] = {layer: [] for layer in layers.values()}

    def record(layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        inputs[layer].append(arguments[0])

    hooks = [layer.register_forward_pre_hook(record) for layer in layers.values()]
    run(_calibration_names())
    for hook in hooks:
        hook.remove()
    for name, layer in layers.items():
        batches = inputs.pop(layer)
        # A layer that sees one vector for each name, and not one for each token, costs next to nothing.
        if batches and batches[0].dim() == 3:
            samples = torch.cat([batch.flatten(0, 1) for batch in batches])
            model.set_submodule(name, QuantisedLinear(layer, samples))


def _calibration_names() -> list[str]:
    """Return names in several scripts. They are the same for every dataset, so that cached vectors suit them all."""
    names = []
    for locale in CALIBRATION_LOCALES:
        territories = sorted(Locale(locale).territories.items())
        names += [name for _, name in territories[::CALIBRATION_STRIDE]]
    return names


class QuantisedLinear(nn.Module):
    """A linear layer that multiplies in 8 bits. `samples` are typical inputs, shape (tokens, inputs)."""

    def __init__(self, layer: nn.Linear, samples: Tensor) -> None:
        super().__init__()
        weight = layer.weight.detach()
        # Each input is centred and divided by its scale. The weights and the bias make up for that.
        centre = samples.median(0).values
        spread = (samples - centre).abs().amax(0)
        scale = ((spread + spread.mean() / 2) / weight.norm(dim=0).clamp_min(1e-6)).sqrt()
        self._input_factor = 1 / scale
        self._input_shift = -centre / scale
        scaled_weight = weight * scale
        bias = weight @ centre
        if layer.bias is not None:
            bias += layer.bias.detach()

        self._weight_step = scaled_weight.abs().amax(1).clamp_min(1e-12) / WEIGHT_STEPS
        rounded_weight = (scaled_weight / self._weight_step[:, None]).round()
        self._packed_weight = torch.ops.onednn.qlinear_prepack(rounded_weight.to(torch.int8), None)
        self._weight_zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._weight_sums_and_bias = torch.stack([rounded_weight.sum(1) * self._weight_step, bias])

    def forward(self, inputs: Tensor) -> Tensor:
        """Map inputs of shape (..., inputs) to shape (..., outputs)."""
        smoothed = torch.addcmul(self._input_shift, inputs.flatten(0, -2), self._input_factor)
        # Each token's inputs become low + step * rounded.
        low = smoothed.amin(1, keepdim=True)
        step = (smoothed.amax(1, keepdim=True) - low).clamp_min(1e-12) / INPUT_STEPS
        rounded = smoothed.sub_(low - step / 2).div_(step).to(torch.uint8)
        outputs = self._multiply(rounded).mul_(step)
        # One small product adds both low * (the sum of each output's weights) and the bias.
        outputs.addmm_(torch.cat([low, torch.ones_like(low)], 1), self._weight_sums_and_bias)
        return outputs.view(*inputs.shape[:-1], -1)

    def _multiply(self, rounded: Tensor) -> Tensor:
        """Return the products of 8-bit inputs, shape (tokens, inputs), with the weights, shape (tokens, outputs)."""
        unscaled = (1.0, 0)  # These are a scale and a zero point.
        weights = (self._packed_weight, self._weight_step, self._weight_zero_points)
        no_activation: tuple[object, ...] = ("none", [], "")
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, *unscaled, *weights, None, *unscaled, torch.float32, *no_activation
        )
        return products
