"""Reference ranges. A laboratory prints "diabetes: 6.5 or higher" under everybody's result.

>>> in_legend(Place.around("obese", "BMI 22 (normal 18.5-24.9, obese >=30)"))
True
>>> in_legend(Place.around("obese", "BMI 41, obese >10 years"))
False
"""

import re

from scoring.models.notes.rules.forms.place import Place
from scoring.models.notes.text.patterns import one_of

_NUMBER = r"\d++(?:\.\d++)?+(?:/\d++(?:-\d\d\b)?)?"
_UNIT = r"(?: ?(?:%|mg/dl|mmol/(?:l|mol)|kg/m[2²]|mm ?hg))?"
_BEYOND = one_of(
    r"(?:[<>≥≤＞＜]|=>)(?:/?=| or =)?",
    r"(?:greater|more|higher|less) than(?: or equal to)?|above|over|below|at least|大于(?:等于)?",
)
_OR_MORE = r"(?:or|and) (?:higher|more|above|greater|over|up)|\+|及?以上"
_NO_DURATION_OR_DATE = r"(?! ?(?:y\b|yr|year|mos?\b|month|day|week|wk|ppd|pack|年|[-/]\d))"
_LIMIT = (
    one_of(
        f"{_BEYOND} ?{_NUMBER}{_UNIT}",
        rf"(?<![\d./-]){_NUMBER}{_UNIT} ?(?:{_OR_MORE}|(?:[-–~～]|to) ?{_NUMBER}{_UNIT})",
    )
    + _NO_DURATION_OR_DATE
)
_GRADE = r"(?:[ ,(]*(?:class|stage|grade|type) [\diI]+\)?| mellitus| range)?"
_MEASURE = r"(?:is |if |(?P<measure>a1c|hba1c|bmi|glucose|e?gfr|ahi) (?:of )?)?"
_LIMIT_AFTER = re.compile(rf"(?i){_GRADE}[\s:：=|(（.-]*{_MEASURE}{_LIMIT}")
_LIMIT_BEFORE = re.compile(
    rf"(?i){_LIMIT}[\s:：=|)-]*(?:[a-z\d]+ ){{0,8}}(?:为|提示|可?排除|可?诊断为?|考虑)?$"
)
# "1-100 = mild coronary disease"
_KEY_LINE = re.compile(rf"(?i)[\s|•]*{_LIMIT} ?= ")
_ANY_LIMIT = re.compile(f"(?i){_LIMIT}")
_NAMES_LEGEND = one_of(
    r"reference|\bref\b|interpret|criteria|therapeutic range|\b(?:key|legend|goal|comment):",
    r"\b(?:guide|categories|grading|classification|(?<!sliding )scale)[:\n]",
    r"\b(?:values|levels|results) (?:of|above|over|[<>≥])|参考|标准",
)
_NAMED = re.compile(f"(?i){_NAMES_LEGEND}")
_OTHER_RANGES = re.compile(
    "(?i)"
    + one_of(
        r"\bnormal\b[^\n.]{0,12}[<>≥≤\d]|\d[%\s:=|]*normal\b",
        r"\b(?:ranges?|values?|ADA)\b|正常",
        r"pre-?diabet|underweight|impaired|increased risk|desirable|optimal|diagnostic|defined",
    )
)
_CUT_OFF = re.compile(rf"[<>≥≤＞＜]=? ?{_NUMBER}(?! ?[%％])")
# In characters.
_NEAR = 120
_BEFORE = 80
# So many limits together are a table of ranges, whatever its words.
_LIMITS_IN_A_TABLE = 3


def in_legend(place: Place, graded: bool = True) -> bool:
    """It stands by a limit, and the words of a legend are near.

    A disease that is not `graded` by a measurement needs plainer proof, as "a 70-80% carotid
    stenosis" is a finding.
    """
    following = _LIMIT_AFTER.match(place.after)
    if not following and not _LIMIT_BEFORE.search(place.before[-_BEFORE:]):
        return False
    around = place.text[max(place.start - _NEAR, 0) : place.end + _NEAR]
    if _KEY_LINE.match(place.before):
        return True
    if not graded:
        above = place.text[max(place.start - _NEAR, 0) : place.start]
        return bool(_NAMED.search(above)) or (
            not following and len(_CUT_OFF.findall(place.line)) > 1
        )
    bare_limit_follows = following and not following["measure"]
    if len(_ANY_LIMIT.findall(around if bare_limit_follows else place.line)) >= _LIMITS_IN_A_TABLE:
        return True
    # "Obesity (BMI 30-39.9)" is the name of a diagnosis.
    if following and following["measure"] and len(_ANY_LIMIT.findall(around)) < _LIMITS_IN_A_TABLE:
        return False
    return bool(_NAMED.search(around) or _OTHER_RANGES.search(around))
