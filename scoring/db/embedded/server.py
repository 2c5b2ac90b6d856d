"""The embedded Postgres: a socket in a private folder, a generated password, and TCP on request."""

import hashlib
import os
import secrets
import shutil
import socket
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import psutil
from filelock import FileLock
from psycopg import pq

from scoring.db.embedded.account import Account, server_account
from scoring.db.embedded.programs import programs_for
from scoring.errors import NightroundsError

SOCKETS_PREFIX = "/tmp/nightrounds-"
_DEFAULT_PORT = 5432
# Recovery after a crash can take minutes.
_PATIENCE = "--timeout=600"
CONFIGURATION = """
listen_addresses = ''
unix_socket_permissions = 0700
shared_buffers = 256MB
work_mem = 64MB
max_wal_size = 2GB
random_page_cost = 1.5
# Or a user's own tables would land in our schema, which has the name of the role.
search_path = public
# A failed statement and its error can quote patient data, so neither is logged.
log_min_messages = log
log_min_error_statement = panic
log_error_verbosity = terse
log_checkpoints = off
"""


class EmbeddedServer:
    """The server of one home folder. It outlives the command that starts it."""

    def __init__(self, home: Path) -> None:
        self.folder = home.expanduser().resolve() / "postgres"
        self.data = self.folder / "data"
        self.password_file = self.folder / "password"
        self.port_file = self.folder / "port"

    @cached_property
    def account(self) -> Account:
        return server_account()

    @property
    def url(self) -> str:
        password = self.password_file.read_text()
        host = quote(str(self.sockets), safe="")
        # Even without TCP, the port is part of the socket's name.
        port = self.port or _DEFAULT_PORT
        return f"postgresql://nightrounds:{password}@/postgres?host={host}&port={port}"

    @property
    def port(self) -> int | None:
        """Where it listens on the loopback address, if it does."""
        return int(self.port_file.read_text()) if self.port_file.exists() else None

    @property
    def sockets(self) -> Path:
        # A socket's path is limited to about 100 bytes, so it cannot live under the home folder.
        # The name survives restarts, and nobody can guess it before the first one.
        identity = os.fsencode(self.folder) + self.password_file.read_bytes()
        return Path(SOCKETS_PREFIX + hashlib.sha256(identity).hexdigest()[:16])

    def start(self) -> str:
        """Create and start the server as far as needed, and give its URL."""
        with _naming_the_folder():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                if not self.data.exists():
                    self._create()
                self._claim_sockets()
                if pq.PGconn.ping(self.url.encode()) != pq.Ping.OK:
                    self._launch()
                return self.url

    def stop(self) -> bool:
        """Stop the server, and tell whether it was running."""
        with _naming_the_folder():
            if not self.data.exists():
                return False
            with FileLock(self.folder / "lock"):
                was_running = self._halt()
                shutil.rmtree(self.sockets, ignore_errors=True)
                return was_running

    def listen(self, port: int | None) -> None:
        """Restart with this port open, or with none."""
        self.stop()
        with _naming_the_folder():
            self.port_file.unlink(missing_ok=True)
            if port:
                _require_free(port)
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.port_file.write_text(str(port))
        self.start()

    def _create(self) -> None:
        # Built aside and renamed, so that an interrupted start leaves no half-made database.
        draft = self.folder / "data.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        self.account.give(draft)
        self.password_file.touch(mode=0o600)
        self.password_file.write_text(secrets.token_hex(24))
        self._claim_sockets()
        self._initdb(draft)
        with (draft / "postgresql.conf").open("a") as file:
            file.write(CONFIGURATION)
        draft.rename(self.data)

    def _initdb(self, draft: Path) -> None:
        # The server's account may be unable to read our folder, so it gets a copy of the password.
        handed_over = Path(shutil.copy(self.password_file, self.sockets))
        self.account.give(handed_over)
        done = self._run(
            "initdb",
            draft,
            "--username=nightrounds",
            "--auth=scram-sha-256",
            f"--pwfile={handed_over}",
            "--encoding=UTF8",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
        )
        handed_over.unlink()
        if done.returncode:
            raise NightroundsError(f"The embedded database was not created: {done.stderr.strip()}")

    def _launch(self) -> None:
        # A server may be up without its socket, if /tmp was cleaned.
        self._halt()
        options = f"--options=-k {self.sockets}"
        if self.port:
            options += f" -h 127.0.0.1 -p {self.port}"
        done = self._run("pg_ctl", self.data, "start", "--log=server.log", _PATIENCE, options)
        if done.returncode:
            log = self.data / "server.log"
            raise NightroundsError(f"The embedded database did not start. The cause is in {log}.")

    def _halt(self) -> bool:
        if not self._owns_a_process():
            return False
        done = self._run("pg_ctl", self.data, "stop", "--mode=fast", _PATIENCE)
        if done.returncode:
            raise NightroundsError(f"The embedded database did not stop: {done.stderr.strip()}")
        return True

    def _owns_a_process(self) -> bool:
        # pg_ctl trusts the pid file, whose number may be another process's after a reboot.
        try:
            pid = int((self.data / "postmaster.pid").read_text().split()[0])
            return str(self.sockets) in psutil.Process(pid).cmdline()
        except (OSError, ValueError, IndexError, psutil.Error):
            return False

    def _run(self, program: str, data: Path, *options: str) -> subprocess.CompletedProcess[str]:
        # Under root, the server's account may not pass through the folders above its data. It
        # starts inside the folder and names it by that, so no permission has to be loosened.
        # pg_ctl hands the name to a shell, so a real path with $ or " in it would not survive.
        name = "/proc/self/cwd" if Path("/proc/self/cwd").exists() else str(data)
        return self.account.run(
            programs_for(self.account) / program, f"--pgdata={name}", *options, cwd=data
        )

    def _claim_sockets(self) -> None:
        """Anyone can write to /tmp, so a folder that is already there must be checked."""
        folder = self.sockets
        if not os.path.lexists(folder):
            folder.mkdir(mode=0o700)
            self.account.give(folder)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != self.account.uid:
            raise NightroundsError(
                f"{folder} belongs to another user. Run as the user who created the database, "
                "or have that folder removed."
            )


def _require_free(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        raise NightroundsError(f"Port {port} is taken. Choose another with --port.") from None


@contextmanager
def _naming_the_folder() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NightroundsError(
            f"The embedded database cannot use {error.filename}: {error.strerror}. "
            "Set NIGHTROUNDS_HOME to a folder of your own."
        ) from None
