"""How a value is written after the name of its measurement."""

import re

# Words that may stand between a name and its value. "Below" and "goal" may not.
_LINK = (
    r"(?:[\s:=,()（）：，]|-(?=\s)|\([a-z0-9 ]{1,12}\)|\b(?:is|was|were|are|of|at|to|a|an|has|had"
    r"|been|today|now|level|levels|value|reading|readings|result|measured|about|around|approximately"
    r"|elevated|high|low|up|down|raised|initially|currently|running|runs|on|admission|arrival|in"
    r"|the|office|clinic|home|this|morning|slightly|mildly|still|stable|sitting|standing|supine"
    r"|repeat|recheck|left|right|arm|showed|shows|as|came|back|noted|found|be|rose|improved)\b"
    r"|[为為约約达達至在是值示]|最高|控制|波[动動][于於]?|升高|平[时時]|[测測]得|可)"
)
_LINKS = rf"{_LINK}{{0,20}}?"

# A comma marks thousands in "1,250", and decimals in "2,1 mmol/L".
_FRACTION = r"[.．]\d{1,3}|,\d{3}|,\d{1,2}(?=\s?(?:mmol|%|kg))"
THOUSANDS_COMMA = re.compile(r",(?=\d{3})")
# It is no part of a date or of a longer number.
_NUMBER = rf"(?P<number>\d{{1,5}}(?:{_FRACTION})?)(?![\d/]|[.,]\d)"
_UNIT = r"(?:\s?(?P<unit>mmol/mol|mmol/l|mg/dl|mg%|%|％|kg/m[2²]|kg/㎡|g/l))?"
_NO_COUNT_OR_DURATION = r"(?!\s?(?:[x×]|times|years?|months?|年|次))"
VALUE = re.compile(rf"(?i){_LINKS}{_NUMBER}{_UNIT}{_NO_COUNT_OR_DURATION}")

# The lower end of "130-150" or of "130s to 150s".
_RANGE_START = r"(?:\d{2,3}s?\s?(?:[-–~～]|to)\s?)?"
_SYSTOLIC = rf"{_RANGE_START}(?P<systolic>\d{{2,3}})s?"
_DIASTOLIC = rf"{_RANGE_START}(?P<diastolic>\d{{2,3}})s?"
PRESSURE = re.compile(
    rf"(?i){_LINKS}{_SYSTOLIC}\s?(?:[/／]|over)\s?{_DIASTOLIC}(?![\d/])(?: ?mm ?hg)?"
)
