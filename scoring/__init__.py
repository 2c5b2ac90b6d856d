"""Nightrounds: nightly risk scores inside a hospital's own Postgres.

`connect` is the way in from Python, and docs/python.md shows it at work.
"""

from typing import TYPE_CHECKING

from scoring.errors import NeedsConfirming, NightroundsError, NotReady, TryAgain

if TYPE_CHECKING:
    from scoring.api import Client

__all__ = ["NeedsConfirming", "NightroundsError", "NotReady", "TryAgain", "connect"]


def connect(url: str | None = None) -> "Client":
    """The database at this URL, or else the one in the settings, or else the embedded one."""
    # Every command imports this package, and most have no use for the libraries behind the API.
    from scoring.api import Client

    return Client(url)
