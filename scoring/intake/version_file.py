"""A model version as one file: a zip of JSON and safetensors, so opening it runs no code."""

import zlib
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel

from scoring.contract.model import Model
from scoring.contract.version import Artifact, Card
from scoring.errors import NightroundsError

_LARGEST_PART = 500_000_000
_HEAD, _WEIGHTS = "version.json", "weights.safetensors"


class _Label(BaseModel):
    model: str
    format: int


class _Head(_Label):
    synthetic: bool
    card: Card
    state: dict[str, Any]


def write_version(path: Path, model: Model, artifact: Artifact, synthetic: bool) -> None:
    head = _Head(
        model=model.name,
        format=model.format,
        synthetic=synthetic,
        card=artifact.card,
        state=artifact.state,
    )
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as file:
        file.writestr(_HEAD, head.model_dump_json())
        file.writestr(_WEIGHTS, artifact.weights)
    try:
        # A version is learned from patients' records, so only its owner may read it.
        path.touch(mode=0o600, exist_ok=False)
        try:
            path.write_bytes(packed.getbuffer())
        except OSError:
            path.unlink()
            raise
    except OSError as error:
        raise NightroundsError(f"{path} cannot be written. {error.strerror}.") from None


def read_version(path: Path, models: Mapping[str, Model]) -> tuple[Model, Artifact, bool]:
    """The model, the version in the model's present format, and whether it is synthetic."""
    try:
        with ZipFile(path) as file:
            if any(part.file_size > _LARGEST_PART for part in file.infolist()):
                raise BadZipFile
            text, weights = file.read(_HEAD), file.read(_WEIGHTS)
        label = _Label.model_validate_json(text)
        model = models[label.model]
        if not model.reads(label.format):
            raise NightroundsError(
                f"{path} has format {label.format}, and this release reads format {model.format}. "
                "Use the same release of Nightrounds at both ends."
            )
        head = _Head.model_validate_json(text)
        artifact = model.upgrade(Artifact(head.card, head.state, weights), head.format)
    except OSError as error:
        raise NightroundsError(f"{path} cannot be read. {error.strerror}.") from None
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError):
        raise NightroundsError(f"{path} is damaged, or is not from `models export`.") from None
    return model, artifact, head.synthetic
