"""A command in this process, for tests whose point is not its launch. It saves a second each."""

import os
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from scoring import logs
from scoring.cli import execute


def call(*arguments, on=None, cwd=".", **environment):
    """Like `support.command`. `on` is a test database."""
    if on:
        environment["NIGHTROUNDS_DATABASE_URL"] = on.url
    stdout = StringIO()
    stderr = StringIO()
    with (
        patch.dict(os.environ, {name: str(value) for name, value in environment.items()}),
        patch.object(logs, "options", logs.LogOptions()),
        chdir(cwd),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        pytest.raises(SystemExit) as ended,
    ):
        execute([str(argument) for argument in arguments])
    return CompletedProcess(arguments, ended.value.code, stdout.getvalue(), stderr.getvalue())
