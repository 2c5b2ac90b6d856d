"""How answers and tick boxes are written.

>>> [meaning(words) for words in ("Neg Hx", "+1", "Not on file", "已戒", "stable")]
['no', 'yes', 'blank', 'former', None]
"""

import re
from functools import lru_cache
from typing import Literal

from scoring.models.notes.text.patterns import one_of

# "blank" states nothing. "relative" is a yes in a relative's column. A "ticked" or "unticked" box
# stands by the mention's own words, which may hold a denial themselves.
Answer = Literal["yes", "no", "former", "blank", "relative", "ticked", "unticked"]

TICKED = one_of(
    r"\[ ?[xXY✓✔√*+] ?\]",
    r"[(（] ?[xX✓✔√•] ?[)）]",
    r"_{1,4}[xX✓√]_{1,4}",
    r"[☑☒✓✔√✅◉⊠▣■●]",
)
UNTICKED = one_of(
    r"\[(?:[ _]{0,3}|[N-])\]",
    r"[(（](?:[ _　]{0,3}|×)[)）]",
    r"(?<!_)_{2,5}(?!_)",
    r"[☐□❑❒◻⬜○◯✗✘]",
)
# The first character is looked for alone, which is many times faster.
BOX = rf"(?=[\[(（_☑☒✓✔√✅◉⊠▣■●☐□❑❒◻⬜○◯✗✘]){one_of(TICKED, UNTICKED)}"

# The statuses of a problem that is neither confirmed nor refuted.
IN_DOUBT = "entered.in.error|suspected|provisional|differential|unconfirmed"

_POINTS = r"(?: ?(?:points?|pts?|分))?"
_HABIT = r"(?: (?:cigarette |tobacco )?(?:smok(?:er|ed|ing)|use[dr]?|drinker))?"
_NOT_TAKEN = one_of(
    "on file|asked|assessed|recorded|documented|answered|reviewed|obtained|done|specified|sure",
    "available|known|screened|evaluated|entered|stated|applicable|indicated",
    "performed|needed|required|eligible",
)
_WORDINGS: dict[Answer, str] = {
    "blank": one_of(
        rf"(?:not|never) {_NOT_TAKEN}",
        r"no (?:data|answer|response|information|results?)(?: \w+){0,2}",
        r"(?:patient |pt )?(?:decline[ds]|refused|unable)(?: to \w+)?|(?:do not|don'?t) know",
        r"does not apply",
        # A registry's code for what is not known.
        "99?",
        r"unk(?:nown)?(?: if ever smoked)?|n/a|unsure|unobtainable|unanswered|deferred|tbd|null",
        r"不详|不清楚|未知|未(?:填写?|询问|记录|评估|查|提供)",
        # The grade of a screening, which does not say what was answered.
        r"(?:low|medium|high) risk",
        # Choices of which none was made, and the blanks of templates.
        r"y(?:es)? ?(?:/|or) ?no?|no? ?/ ?y(?:es)?|yes +no|y +n",
        r"[是有] ?/ ?[否无]|[否无] ?/ ?[是有]",
        r"_{2,}|\*{3}|\{[^{}]*\}|@\w+@",
    ),
    "no": one_of(
        r"(?:no|neg(?:ative)?)(?: known| prior)? (?:history|hx)",
        rf"(?:never|no|non-?(?:smoker|drinker)){_HABIT}",
        r"none(?: (?:known|ever|significant|seen|found|present|[a-z]+ed))?",
        r"not (?:present|currently|at all|seen|detected|identified|found|met)",
        r"negative|neg|nil|nope|(?:patient |pt )?denie[sd](?: all| both| any)?|false|absent|n",
        "refuted|ruled out|excluded|排除",
        # The choice that is circled.
        r"y(?:es)? ?/ ?[(\[*]no?[)\]*]",
        r"i (?:don'?t|do not|have not|haven'?t)",
        rf"\+?0(?:\.0+|/[1-3]| ?%)?{_POINTS}|[-−–✗✘×]|[(（\[][-−–－][)）\]]",
        r"否[认認]|均?[无無否]|都?[没沒]有|阴性|从未|未(?:患|见|发现)|从?来?不(?:[吸抽]烟?|[饮喝]酒?)?",
    ),
    "former": one_of(
        rf"(?:former(?:ly)?|ex|past|previous(?:ly)?|quit|in the past){_HABIT}",
        r"已戒[烟酒]?|戒烟|曾经|既往",
    ),
    "yes": one_of(
        rf"yes|true|positive|pos|present|y|now|current(?:ly)?(?: (?:every|some) days?)?{_HABIT}",
        rf"\+?[12]{_POINTS}|\+(?:ve)?|[(（][+＋][)）]|[有是]|阳性|confirmed|确诊",
    ),
}
ANY_ANSWER = "(?i:{})".format(
    "|".join(f"(?P<{answer}>{wording})" for answer, wording in _WORDINGS.items())
)
_ANSWER = re.compile(ANY_ANSWER)
_REMARK = re.compile(r"(?:(?<=[^\W\d])\s*(?:[(（,，:：;；.。]|\s[-–] )|(?<=\d) \().*")


def answer_in(found: re.Match[str]) -> Answer:
    """For a match of a pattern that holds ANY_ANSWER."""
    return next(answer for answer in _WORDINGS if found[answer])


@lru_cache(maxsize=4096)
def meaning(words: str) -> Answer | None:
    """Of a whole cell or option. A remark may follow the answer, as in "Yes (2019)"."""
    words = words.strip()
    found = _ANSWER.fullmatch(words) or _ANSWER.fullmatch(_REMARK.sub("", words))
    return answer_in(found) if found else None
