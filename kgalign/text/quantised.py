"""A text model's large layers in 8 bits, for processors with no bf16. That saves a third of the time.

Plain dynamic quantisation ruins the vectors: a few inputs of each layer are huge, and leave no steps for the rest. So
each input is centred and scaled first (SmoothQuant, Xiao et al., 2023), and each token has its own range.
"""

from collections.abc import Callable

import torch
from babel import Locale
from torch import Tensor, nn

STEPS = 127  # of an input; with more, the processor's 16-bit sums of two products would overflow
LARGE = 2**18  # weights of a layer
LOCALES = ("en", "fr", "ru", "el", "ja", "zh", "ar", "hi")


def is_available() -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2"))


def quantise(model: nn.Module, run: Callable[[list[str]], object]) -> None:
    """`run` puts names through the model. They are the same for every dataset."""
    layers = {name: layer for name, layer in model.named_modules() if type(layer) is nn.Linear}
    seen: dict[nn.Module, list[Tensor]] = {layer: [] for layer in layers.values() if layer.weight.numel() >= LARGE}
    hooks = [layer.register_forward_pre_hook(lambda own, given: seen[own].append(given[0])) for layer in seen]
    run([name for locale in LOCALES for _, name in sorted(Locale(locale).territories.items())[::24]])
    for hook in hooks:
        hook.remove()
    for name, layer in layers.items():
        # A layer that sees one vector for each name costs next to nothing.
        if seen.get(layer) and seen[layer][0].dim() == 3:
            model.set_submodule(name, Linear8(layer, torch.cat([part.flatten(0, 1) for part in seen.pop(layer)])))


class Linear8(nn.Module):
    def __init__(self, layer: nn.Linear, usual: Tensor) -> None:
        super().__init__()
        weight, centre = layer.weight.detach(), usual.median(0).values
        spread = (usual - centre).abs().amax(0)
        scale = ((spread + spread.mean() / 2) / weight.norm(dim=0).clamp_min(1e-6)).sqrt()
        self._shrink, self._shift = 1 / scale, -centre / scale
        self._bias = weight @ centre + (0 if layer.bias is None else layer.bias.detach())
        self._steps = (weight * scale).abs().amax(1).clamp_min(1e-12) / 127
        rounded = (weight * scale / self._steps[:, None]).round()
        self._terms = torch.stack([rounded.sum(1) * self._steps, self._bias])
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, given: Tensor) -> Tensor:
        inputs = torch.addcmul(self._shift, given.flatten(0, -2), self._shrink)
        low = inputs.amin(1, keepdim=True)
        step = (inputs.amax(1, keepdim=True) - low).clamp_min(1e-12) / STEPS
        rounded = inputs.sub_(low - step / 2).div_(step).to(torch.uint8)
        sums: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 0, self._packed, self._steps, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        sums.mul_(step).addmm_(torch.cat([low, torch.ones_like(low)], 1), self._terms)
        return sums.view(*given.shape[:-1], -1)
