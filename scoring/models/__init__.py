"""The models: frames in, frames out. Each is a package here that defines MODEL."""

from importlib import import_module
from pkgutil import iter_modules

from scoring.contract.model import Model

_FOUND: list[Model] = [
    import_module(f"{__name__}.{found.name}").MODEL
    for found in iter_modules(__path__)
    if found.ispkg
]

MODELS = {model.name: model for model in _FOUND}
