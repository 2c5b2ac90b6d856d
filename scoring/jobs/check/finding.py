"""One line of what `check` reports."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Finding:
    # A problem stops a job. A warning costs some records, some accuracy or some time.
    level: Level
    subject: str
    finding: str
    remedy: str = ""
