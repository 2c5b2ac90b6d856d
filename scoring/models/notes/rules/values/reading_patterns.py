"""How a value is written after the name of its measurement."""

import re

from scoring.models.notes.text.patterns import one_of

# Words that may stand between a name and its value. "Below" and "goal" may not.
_LINK_WORD = one_of(
    "is|was|were|are|of|at|to|a|an|has|had|been|today|now|level|levels|value|reading|readings",
    "result|measured|about|around|approximately|elevated|high|low|up|down|raised|initially",
    "currently|running|runs|on|admission|arrival|in|the|office|clinic|home|this|morning|slightly",
    "mildly|still|stable|sitting|standing|supine|repeat|recheck|left|right|arm|showed|shows|as",
    "came|back|noted|found|be|rose|improved|last|yesterday|increased|decreased",
)
_WHEN = one_of(
    r"\d\d?/\d\d?/\d{2,4}|\d{4}-\d\d-\d\d|on \d\d?/\d\d?|in (?:19|20)\d\d",
    r"\d\d? (?:day|week|month|year)s? ago|last (?:week|month|year|visit)",
)
_LINK = one_of(
    r"[\s:=,()（）：，|]|\.{3,}+|-(?=[\s\d])|\((?:[a-z0-9 ]{1,12}|!)\)",
    rf"{_WHEN}\b",
    # Of a change, the value that it led to.
    r"from [\d.]{1,5} ?%? to",
    rf"\b{_LINK_WORD}\b",
    r"[为為约約达達至在是值示可曾]|最高|控制|波[动動][于於]?|升高|平[时時]|[测測]得",
)
_LINKS = rf"{_LINK}{{0,20}}?"

# A comma marks thousands in "1,250", and decimals in "2,1 mmol/L".
_FRACTION = r"[.．]\d{1,3}|,\d{3}|,\d{1,2}(?=\s?(?:mmol|%|kg))"
THOUSANDS_COMMA = re.compile(r",(?=\d{3})")
# It is no part of a date or of a longer number.
_NO_YEAR = r"(?!(?<=in )(?:19|20)\d\d\b|\d{4}-\d\d-)"
_NUMBER = rf"{_NO_YEAR}(?P<number>\d{{1,5}}(?:{_FRACTION})?)(?![\d/]|[.,]\d)"
_UNIT = r"(?:\s?(?P<unit>mmol/mol|mmol/l|mg/dl|mg%|mm ?hg|%|％|kg/m[2²]|kg/㎡|g/l))?"
_COUNTED = one_of(
    r"[x×]|times|years?|months?|weeks?|days?|hours?|h(?:rs?)? (?:after|post)|min|[ap]\.?m\b|tab",
    r"units?\b|g\b(?!/)|[年次天周月点]|小时|个月",
    r"(?:st|nd|rd|th)\b|% ?ile|percentile|-?(?:phos|pd\b)",
)
_NO_COUNT_OR_TIME = rf"(?! ?{_COUNTED}|[:：]\d)"
# "2) Start walking" is the next item of a list, though "was 9. He" ends a sentence.
_NO_ITEM_NUMBER = r"(?:(?<=was |\sis |\sof )|(?!\d[.)、] ?[^\W\d]))"
VALUE = re.compile(rf"(?i){_LINKS}{_NO_ITEM_NUMBER}{_NUMBER}{_UNIT}{_NO_COUNT_OR_TIME}")

# The lower end of "130-150" or of "130s to 150s".
_RANGE_START = r"(?:\d{2,3}s?\s?(?:[-–~～]|to)\s?)?"
_SYSTOLIC = rf"{_RANGE_START}(?P<systolic>\d{{2,3}})s?"
_DIASTOLIC = rf"{_RANGE_START}(?P<diastolic>\d{{2,3}})s?"
PRESSURE = re.compile(
    rf"(?i){_LINKS}{_SYSTOLIC}\s?(?:[/／]|over)\s?{_DIASTOLIC}(?![\d/])(?: ?mm ?hg)?"
)

REST_OF_RESULT_LINE = re.compile(r" *(?:\(?[HL]\)?|[↑↓])? *(?:$|[\n|\t]|  )")

_PERCENT = r"(?:(?P<low>\d{1,2}) ?[%％]? ?(?:[-–~～至]|to) ?)?(?P<number>\d{1,3}(?:\.\d+)?)"
_BELOW = r"(?P<below>(?:[<＜≤]=?|less than|under|below|no more than|up to|小于) ?)?"
_ESTIMATED = one_of(
    r"\b(?:estimated|calculated|visually|by|simpson'?s?|biplane|echo|range|between|less than)\b",
    r"\b(?:reduced|severely|moderately|depressed|decreased|only)\b|[~<＜仅]",
    r"\b(?:fallen|fell|dropped|declined)\b|from \d\d ?%? to|降至",
)
_WHOLE_NUMBER = r"(?![\d/]|\.\d| ?%? ?(?:[-–~～至]|to) ?\d)"
_PERCENT_SIGN_OR_END = r"(?: ?[%％]| percent|(?= ?(?:[,;.)，。]|$|\n)))"
EJECTION = re.compile(
    rf"(?i)(?:{_LINK}|{_ESTIMATED}){{0,20}}?{_PERCENT}{_WHOLE_NUMBER}{_PERCENT_SIGN_OR_END}"
)
_NO_OTHER_FINDING = r"(?!(?:with|and|but|no|mild|normal|patent) )"
PERCENT_BEFORE = re.compile(
    rf"(?i){_BELOW}(?<![\d.]){_PERCENT} ?(?:[%％]|percent)[)）]? ?的?"
    rf"(?:{_NO_OTHER_FINDING}[a-z-]+ ){{0,4}}$"
)
_DEGREE = r"[>≥率]|程度|最重|estimated|greater than|prox(?:imal)?|mid|distal|ostial|[近中远]段"
PERCENT_AFTER = re.compile(rf"(?i)(?:{_LINK}|{_DEGREE}){{0,12}}?{_BELOW}{_PERCENT} ?[%％]")
