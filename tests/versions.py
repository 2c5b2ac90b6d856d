"""Versions that are trained once, and shared by the test processes and by later test runs."""

import hashlib
import os
import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from support import ROOT, hospital

from scoring.db import registry
from scoring.intake.version_file import read_version
from scoring.jobs.demo import add_records
from scoring.jobs.training.train import train
from scoring.jobs.training.versions import export_version
from scoring.models import MODELS

# A change in any of these trains the versions again.
FOLDERS = ("contract", "demo", "evaluation", "jobs/training", "models", "patient")
LIBRARIES = ("numpy", "polars", "scikit-learn", "scipy", "torch")


def shared_versions(cache, get_empty_database):
    folder = Path(os.environ.get("TEST_VERSIONS") or _current_folder(cache))
    folder.mkdir(exist_ok=True)
    # The second process starts from the other end, so that the two share the work.
    backwards = os.environ.get("PYTEST_XDIST_WORKER") == "gw1"
    for name in sorted(MODELS, reverse=backwards):
        with FileLock(folder / f"{_stem(name)}.lock"):
            if not (folder / f"{_stem(name)}.patients").exists():
                _train(name, folder, get_empty_database())
    return {name: _read(name, folder) for name in MODELS}


def _stem(name):
    return f"{name}-{MODELS[name].format}"


def _current_folder(cache):
    folder = cache / _digest()
    for stale in set(cache.iterdir()) - {folder}:
        shutil.rmtree(stale, ignore_errors=True)
    return folder


def _digest():
    digest = hashlib.sha256(repr([version(name) for name in LIBRARIES]).encode())
    for folder in FOLDERS:
        for path in sorted((ROOT / "scoring" / folder).rglob("*")):
            if path.suffix in (".py", ".toml"):
                digest.update(path.read_bytes())
    return digest.hexdigest()


def _train(name, folder, empty):
    with empty.copy() as database:
        add_records(database.connection, [hospital(5000, seed=0).records])
        assert train(database.connection, database.settings, [name]).failed == {}
        (folder / f"{_stem(name)}.zip").unlink(missing_ok=True)
        export_version(database.connection, f"{name}-1", folder / f"{_stem(name)}.zip")
        with database.connection.begin():
            patients = registry.fitted_patients(database.connection, f"{name}-1")
    (folder / f"{_stem(name)}.patients").write_text("\n".join(patients))


def _read(name, folder):
    _, artifact, _ = read_version(folder / f"{_stem(name)}.zip", MODELS)
    patients = (folder / f"{_stem(name)}.patients").read_text().split()
    return replace(artifact, fitted_to=frozenset(patients))
