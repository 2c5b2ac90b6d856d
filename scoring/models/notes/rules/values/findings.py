"""Measurements that show cardiovascular disease: a weak heart, and a narrowed artery.

Only one that is past its limit is a mention. A normal one says little about other diseases.
"""

import re

from scoring.models.notes.rules.values import reading_patterns as patterns

# In percent. The limits are those of heart failure with reduced ejection fraction, and of
# obstructive disease.
MAX_REDUCED_EJECTION = 40
MIN_STENOSIS = 50
_MIN_EJECTION = 5
# As a fraction, "0.35".
_FRACTION = 1


def reduced_ejection(following: str) -> tuple[int, float] | None:
    """How many characters the value takes, and the value. Of a range, the upper end.

    >>> reduced_ejection(" is estimated at 30-35%."), reduced_ejection(" 40 to 45%")
    ((23, 35.0), None)
    """
    found = patterns.EJECTION.match(following)
    if not found:
        return None
    value = float(found["number"])
    value *= 100 if value < _FRACTION else 1
    return (found.end(), value) if _MIN_EJECTION <= value <= MAX_REDUCED_EJECTION else None


def tight_stenosis(preceding: str, following: str) -> tuple[int, float] | None:
    """As `reduced_ejection`. The value may come first, and then takes no characters after.

    >>> tight_stenosis("a 70% proximal ", "."), tight_stenosis("less than 50% ", "")
    ((0, 70.0), None)
    """
    found: re.Match[str] | None = patterns.PERCENT_BEFORE.search(preceding)
    length = 0
    if not found and (found := patterns.PERCENT_AFTER.match(following)):
        length = found.end()
    if not found or found["below"]:
        return None
    # Of a range, the lower end: "16-79%" tells nothing.
    value = float(found["low"] or found["number"])
    return (length, value) if MIN_STENOSIS <= value <= 100 else None
