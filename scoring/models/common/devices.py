"""Running a network's heavy layers on a GPU, while the rest of the code sees CPU tensors."""

from typing import Any

import torch
from torch import Tensor, nn

from scoring.errors import NightroundsError


def place(network: nn.Module, device: str) -> None:
    """`device` is auto, cpu or cuda."""
    # Batches are scored side by side, and small matrices gain nothing from more threads.
    torch.set_num_threads(1)
    if device == "cuda" and not torch.cuda.is_available():
        raise NightroundsError(
            "The device setting is cuda, and torch finds no GPU. Set it to auto."
        )
    if device != "cpu" and torch.cuda.is_available():
        # With TensorFloat-32, a score would depend on what shares its batch.
        torch.backends.cudnn.allow_tf32 = False
        move_layers(network, {"device": "cuda"}, {"device": "cpu"})


def move_layers(network: nn.Module, there: dict[str, Any], back: dict[str, Any]) -> None:
    """`there` and `back` are arguments of `Tensor.to`."""
    for layer in network.children():
        if isinstance(layer, nn.Sequential | nn.LSTM):
            layer.to(**there)
            layer.register_forward_pre_hook(lambda _, inputs: _moved(inputs, there))
            layer.register_forward_hook(lambda _, __, outputs: _moved(outputs, back))
        else:
            move_layers(layer, there, back)


def _moved(value: Any, to: dict[str, Any]) -> Any:
    if isinstance(value, tuple):
        return tuple(_moved(part, to) for part in value)
    return value.to(**to) if isinstance(value, Tensor) else value
