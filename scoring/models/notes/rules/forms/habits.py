r"""Labels such as "Tobacco:", which every template has, so that they state nothing themselves.

>>> texts = "Tobacco: 1 ppd", "Tobacco/drugs: denies all", "Tobacco: see chart", "Tobacco\n0 ppd"
>>> [tobacco_answer(Place.around("Tobacco", text)) for text in texts]
[None, 'no', 'blank', 'blank']
"""

import re

from scoring.models.notes.rules.forms.place import Place
from scoring.models.notes.rules.forms.wording import Answer
from scoring.models.notes.text.patterns import one_of

# Unlike "tobacco abuse", these name only a topic.
_TOPIC_WORD = "smoking|tobacco|tob|nicotine|cigarettes?|use|usage|history|hx|status"
_TOPIC = re.compile(f"(?i)(?:(?:{_TOPIC_WORD}) ?)+|吸?烟(?:史|情况|状况)?")
_WORD_OF_TITLE = one_of(
    "and|use|history|hx|status|smoking|tobacco|nicotine|alcohol|etoh|drugs?|illicits?|vaping|substances?",
    "social|assessment|exposure|packs?|years?|details|habits?|type|amount",
)
_REST_OF_TITLE = rf"(?i:[ /&,]+{_WORD_OF_TITLE}\b|[酒量史]|嗜好|情况){{0,5}}"
_BEFORE_TITLE = re.compile(rf"(?i)[\W\d]*+(?:{_WORD_OF_TITLE}[ /&,]+)*")
_TITLE = re.compile(rf"{_REST_OF_TITLE}\W*")
_LABEL = re.compile(rf"{_REST_OF_TITLE}[* ]*[:：][*, ]*")
_ABOUT_TOBACCO = re.compile(
    r"(?i)smok|tobacco|cigar|nicotine|烟|\b(?:packs?\b|ppd|never\b|denie|status:|use:)"
)
_DENIAL = re.compile(
    r"(?i)\s*(?:(?:denie[sd]|none|never|no|negative)\b(?! change| desire| interest| plan| more)"
    r"|0(?![.\d]*[1-9])|[无否不])"
)
# After a dash, other words are the plan for a problem: "Tobacco use - no interest in a patch".
_DASH_AND_DENIAL = re.compile(r"(?i) [-–] (?:denie[sd]|never|no) (?:tobacco|smok|us(?:e|ed)\b)")
_SMOKES = re.compile(
    "(?i)"
    + one_of(
        r"[1-9+½]|\b(?:one|two|three|half|few|couple|daily|day|yes|positive|heavy|light|social)",
        r"\b(?:current|active|ongoing|contin|still|former|ex\b|past|prior|previous|remote|used)",
        r"\b(?:quit|stop|gave|occasion|rare|pack|ppd|pipe|year|week|since|counsel|cessation|advis)",
        r"\b(?:encourag|patch|cut|declin|discuss|ready|change|some|minimal|history|as a)",
        "[支包年戒偶有少]",
    )
)
_END_OF_REPLY = re.compile(r"[.;；。]\s|[;；。]|\s[A-Za-z]+:")


def tobacco_answer(place: Place) -> Answer | None:
    """For a mention of smoking whose field holds none of the usual answers."""
    if not _TOPIC.fullmatch(place.words):
        return None
    if _DASH_AND_DENIAL.match(place.after):
        return "no"
    label = _LABEL.match(place.after)
    reply = place.after[label.end() :] if label else ""
    if reply.strip():
        return _meaning(reply)
    below = place.next_line()
    if label:
        # If the line below speaks of tobacco, it speaks for itself.
        return "blank" if _ABOUT_TOBACCO.search(below) else _meaning(below)
    # "Tobacco Use" heads the lines about it, though in a list of problems it is one.
    is_title = _TITLE.fullmatch(place.after) and _BEFORE_TITLE.fullmatch(place.before)
    return "blank" if is_title and _ABOUT_TOBACCO.search(below) else None


def _meaning(reply: str) -> Answer | None:
    reply = _END_OF_REPLY.split(reply, maxsplit=1)[0]
    if _DENIAL.match(reply):
        return "no"
    return None if _SMOKES.search(reply) and not reply.startswith(("{", "__")) else "blank"
