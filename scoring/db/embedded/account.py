"""The operating-system account that the embedded server runs as."""

import os
import pwd
import subprocess
from dataclasses import dataclass
from pathlib import Path

from scoring.errors import NightroundsError

# An account of its own: any other process of a shared one, such as nobody, could read the data.
SYSTEM_ACCOUNT = "nightrounds-db"


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @property
    def is_ours(self) -> bool:
        return self.uid == os.geteuid()

    def run(self, *command: str | Path, cwd: Path) -> subprocess.CompletedProcess[str]:
        """Run a program with none of our environment, whose PG variables would redirect it."""
        return subprocess.run(
            command,
            cwd=cwd,
            env={"PATH": os.defpath, "LC_ALL": "C"},
            user=None if self.is_ours else self.uid,
            group=None if self.is_ours else self.gid,
            extra_groups=None if self.is_ours else [],
            umask=0o077,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )

    def give(self, path: Path) -> None:
        """Make the account the path's owner."""
        if not self.is_ours:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)


def server_account() -> Account:
    """The current user, unless that is root, whom Postgres refuses."""
    if os.geteuid() != 0:
        return Account(os.geteuid(), os.getegid())
    if not _exists():
        _create()
    if not _exists():
        raise NightroundsError(
            f"Postgres will not run as root, and useradd could not create {SYSTEM_ACCOUNT}. "
            "Create that account, run as an ordinary user, or set NIGHTROUNDS_DATABASE_URL."
        )
    entry = pwd.getpwnam(SYSTEM_ACCOUNT)
    return Account(entry.pw_uid, entry.pw_gid)


def _create() -> None:
    """If this fails, even for want of useradd, the caller finds no account and says so."""
    subprocess.run(
        "useradd --system --user-group --no-create-home --home-dir /nonexistent "
        f"--shell /bin/false {SYSTEM_ACCOUNT}",
        shell=True,
        env={"PATH": "/usr/sbin:/sbin:/usr/bin:/bin"},
        capture_output=True,
    )


def _exists() -> bool:
    try:
        pwd.getpwnam(SYSTEM_ACCOUNT)
    except KeyError:
        return False
    return True
