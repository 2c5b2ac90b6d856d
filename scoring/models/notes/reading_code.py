"""A checksum of the code that reads notes.

A version stores its lexicon and its weights, but the rules that apply them come with the release.
This is part of each note's fingerprint, so that a release with other rules reads every note again.
"""

from pathlib import Path
from zlib import crc32

_FOLDERS = ("text", "rules")


def checksum_of_rules(package: Path = Path(__file__).parent) -> int:
    checksum = 0
    for folder in _FOLDERS:
        for path in sorted((package / folder).rglob("*.py")):
            # As text, so that a checkout with other line ends gives the same.
            checksum = crc32(path.read_text("utf-8").encode(), checksum)
    return checksum
