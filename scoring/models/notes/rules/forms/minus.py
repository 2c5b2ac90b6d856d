"""A minus that denies a mention. A dash that could be a bullet or a pause is not enough.

>>> denied = "+HTN, -DM", "Risks: - DM, + HTN", "HTN+, DM-", "DM -ve", "HTN/DM/TB (+/-/-)"
>>> [has_minus(Place.around("DM", text)) for text in (*denied, "- DM", "DM- stable")]
[True, True, True, True, True, False, False]
"""

import re

from scoring.models.notes.rules.forms.field_patterns import LABEL_TAIL
from scoring.models.notes.rules.forms.place import Place

_LATER_IN_LIST = re.compile(r"(?:\+[A-Za-z].*[ ,/]|-[A-Za-z]+, ?)-$")
_OPENS_LIST = re.compile(r"(?:^|[ :])-$")
_LIST_GOES_ON = re.compile(r", ?-[A-Za-z]|.*[ ,]\+[A-Za-z]")

_SPACED_MINUS = re.compile(r"[:,] *- $")
_SPACED_PLUS = re.compile(r"[:,] *\+ ?[A-Za-z]")

_ENDS_ITEM = r"(?=[,;/]|\.?\s*$)"
_MINUS_AFTER = re.compile(rf"[-−]{_ENDS_ITEM}")
_ANY_SIGN_AFTER = re.compile(rf"[A-Za-z\d][-−+]{_ENDS_ITEM}")
# "-ve for" denies what follows it.
_NEGATIVE = re.compile(rf"{LABEL_TAIL}:? ?[-−] ?(?i:ve\b(?! for))")

_NAMES_BEFORE = re.compile(r"(?:\w+ ?/ ?)*$")
_NAMES_AND_SIGNS = re.compile(
    r" ?(?P<names>(?:/[\w ]++)*+)[ :]*\(?(?P<signs>[-+](?: ?/ ?[-+])+)(?:\)|[,;.]|\s*$)"
)


def has_minus(place: Place) -> bool:
    return _stands_before(place) or _stands_after(place) or _sign_by_position(place) == "-"


def _stands_before(place: Place) -> bool:
    if _SPACED_MINUS.search(place.before):
        return bool(_SPACED_PLUS.search(place.line))
    if not place.before.endswith("-"):
        return False
    opens_list = _OPENS_LIST.search(place.before) and _LIST_GOES_ON.match(place.after)
    return bool(opens_list or _LATER_IN_LIST.search(place.before))


def _stands_after(place: Place) -> bool:
    if _MINUS_AFTER.match(place.after):
        return len(_ANY_SIGN_AFTER.findall(place.line)) > 1
    return bool(_NEGATIVE.match(place.after))


def _sign_by_position(place: Place) -> str | None:
    """Where as many signs as names stand between slashes, they go together in order."""
    after = _NAMES_AND_SIGNS.match(place.after)
    before = after and _NAMES_BEFORE.search(place.before)
    if not (after and before):
        return None
    signs = after["signs"].replace(" ", "").split("/")
    position = before[0].count("/")
    names = position + 1 + after["names"].count("/")
    return signs[position] if names == len(signs) else None
