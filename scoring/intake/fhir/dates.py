"""FHIR's dates and times as days, written 2020-03-04."""

import re
from calendar import monthrange
from datetime import UTC, date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from scoring.intake.fhir.datatypes import Fault

_PARTIAL = re.compile(r"(?!0000)\d{4}(-(0[1-9]|1[0-2]))?", re.ASCII)
_NOT_A_DATE = "a date is not valid, or not written like 2020-03-04 or 2020-03-04T10:30:00-05:00"


class Calendar:
    """A time belongs to the day that it is written with, unless the site has named its zone.

    >>> Calendar(ZoneInfo("America/Chicago")).first_day("2020-03-05T02:00:00Z")
    '2020-03-04'
    >>> Calendar(None).first_day("2020"), Calendar(None).last_day("2020-02")
    ('2020-01-01', '2020-02-29')
    """

    def __init__(self, zone: ZoneInfo | None) -> None:
        self.zone = zone
        # The records of one visit share a few times.
        self.first_day = lru_cache(maxsize=10_000)(self._first_day)

    def _first_day(self, text: str) -> str | None:
        """A partial date gives its earliest day, so that what has happened never lies ahead."""
        if len(text) < len("2020-03-04"):
            return _completed(text, month="01")
        moment = _moment(text)
        if self.zone and moment.tzinfo and date.min.year < moment.year < date.max.year:
            return moment.astimezone(self.zone).date().isoformat()
        return text[:10]

    def last_day(self, text: str) -> str | None:
        if len(text) >= len("2020-03-04"):
            return self.first_day(text)
        if first := _completed(text, month="12"):
            return f"{first[:8]}{monthrange(int(first[:4]), int(first[5:7]))[1]}"
        return None

    def birthday(self, text: str) -> str | None:
        """A bare year gives 1 July, which is never more than half a year out."""
        return _completed(text, month="07") if len(text) == 4 else self.first_day(text[:10])


def seconds_of(instant: str) -> float:
    """Since 1970, to tell which of two versions is the later."""
    moment = _moment(instant)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _completed(text: str, month: str) -> str | None:
    if not text:
        return None
    if not _PARTIAL.fullmatch(text):
        raise Fault(_NOT_A_DATE)
    return f"{text}-{month}-01" if len(text) == 4 else f"{text}-01"


def _moment(text: str) -> datetime:
    # Python also takes 20200304T10 and 2020-W10-3. It has no leap second, and FHIR has.
    if text[7:8] != "-":
        raise Fault(_NOT_A_DATE)
    try:
        return datetime.fromisoformat(text.replace("59:60", "59:59"))
    except ValueError:
        raise Fault(_NOT_A_DATE) from None
