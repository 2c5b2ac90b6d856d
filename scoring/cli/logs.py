"""Logs for jobs that nobody is watching: one JSON object to a line of standard error."""

import json
import sys
from datetime import UTC, datetime


def log(event: str, level: str = "info", **fields: object) -> None:
    line = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "level": level, "event": event}
    print(json.dumps(line | fields, default=str), file=sys.stderr, flush=True)
