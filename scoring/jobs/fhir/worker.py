"""A reader in a process of its own. Run as a module, this file is that process.

`multiprocessing` would run a user's script again in each worker, if it had no `__main__` guard.
"""

import gc
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import msgspec

from scoring.errors import NightroundsError, TryAgain, detached
from scoring.intake.fhir.batches import Names
from scoring.intake.fhir.changes import Changes
from scoring.intake.fhir.ledger import PackedEntry
from scoring.intake.fhir.portions import Portion
from scoring.intake.fhir.readers import LocalReader
from scoring.intake.fhir.reading import Options

T = TypeVar("T")
# Each message comes after its length, which takes this many bytes.
_HEADER = 8


class _Failure(msgspec.Struct, tag=True):
    # As bytes, since it may hold a file's name, which need not be UTF-8.
    message: bytes
    trace: str


class Worker:
    def __init__(self, options: Options) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pipesize=2**20,
            # A library's last words could quote a record.
            stderr=subprocess.DEVNULL,
            # Ctrl-C is for the parent. If that is killed, the worker ends with its input.
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._options = options

    def decode(self, portion: Portion) -> Names:
        return self._ask((self._options, portion), Names)

    def convert(self, entries: list[PackedEntry]) -> Changes:
        return self._ask(entries, Changes)

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

    def _ask(self, request: object, kind: type[T]) -> T:
        try:
            _send(self._requests, request)
            answer = _receive(self._answers, kind | _Failure)
        except (BrokenPipeError, EOFError):
            raise TryAgain("A worker died, perhaps for lack of memory.") from None
        if isinstance(answer, _Failure):
            error = NightroundsError(os.fsdecode(answer.message))
            error.worker_trace = answer.trace
            raise error
        return cast(T, answer)


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    try:
        while True:
            options, portion = _receive(requests, tuple[Options, Portion])
            reader = LocalReader(options)
            _send(answers, reader.decode(portion))
            _send(answers, reader.convert(_receive(requests, list[PackedEntry])))
            # Now that the batch is gone, there is little to search.
            gc.collect(0)
    except Exception as error:
        safe = detached(error)
        _send(answers, _Failure(os.fsencode(str(safe)), safe.worker_trace))


def _send(pipe: IO[bytes], message: object) -> None:
    packed = msgspec.msgpack.encode(message, enc_hook=os.fsencode)
    pipe.write(len(packed).to_bytes(_HEADER))
    pipe.write(packed)
    pipe.flush()


def _receive(pipe: IO[bytes], kind: Any) -> Any:
    length = int.from_bytes(pipe.read(_HEADER))
    packed = pipe.read(length)
    if not length or len(packed) < length:
        raise EOFError
    return msgspec.msgpack.decode(packed, type=kind, dec_hook=_path_of)


def _path_of(_: type, name: bytes) -> Path:
    return Path(os.fsdecode(name))


if __name__ == "__main__":
    gc.freeze()
    gc.disable()
    _serve(sys.stdin.buffer, sys.stdout.buffer)
