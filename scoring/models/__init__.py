"""The models: frames in, frames out. Each is a package here that defines MODEL."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from scoring.contract.model import Model


def _find_models() -> Iterator[Model]:
    """By looking in each folder, so that adding a model needs no edit here."""
    for folder in iter_modules(__path__):
        model = getattr(import_module(f"{__name__}.{folder.name}"), "MODEL", None)
        if isinstance(model, Model):
            yield model


MODELS = {model.name: model for model in _find_models()}
