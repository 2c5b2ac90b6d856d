"""`nightrounds init`."""

from importlib.resources import files

from scoring.cli.terminal import say
from scoring.errors import NightroundsError


def init() -> None:
    """Write a nightrounds.toml with the settings explained."""
    from scoring.settings import settings_file

    path = settings_file()
    try:
        # It may come to hold a password.
        path.touch(mode=0o600, exist_ok=False)
        path.write_bytes((files("scoring.cli") / "settings.toml").read_bytes())
    except OSError as error:
        raise NightroundsError(f"{path} was not written. {error.strerror}.") from None
    say(f"Wrote {path}. Say in it where your records are, then run `nightrounds check`.")
