"""What ties a disease to the patient, and what shows a general remark. For text in lower case."""

from scoring.models.notes.text.patterns import one_of


def _word(*options: str) -> str:
    # Only ASCII letters make a word here, which is faster, and lets one stand next to Chinese.
    return rf"(?-u:\b){one_of(*options)}(?-u:\b)"


_IN_CHINESE = one_of(
    "[史予因伴见]|[^每]年|[^表]示|既往|患者|患儿|病人",
    "诊断|术后|合并|查体|目前|入院|确诊|控制|用药",
)

# Anywhere before the mention in its sentence.
BEFORE = one_of(
    _word(
        r"s?he|his|her|him|my|patient|pt|mrs?|ms|(?:wo|gentle)?man|(?:fe)?male|lady|boy|girl",
        r"old|yo|y/o|y\.o|\d+ ?[mf]|(?:you|i) (?:\w+ )?(?:have|are|am)",
        "history|hx|h/o|pmhx?|s/p|known|status post|has|had|was|were|there (?:is|are)",
        "show(?:ed|s|ing)|reveal(?:ed|s|ing)|demonstrate[sd]|noted|seen|found|confirmed",
        "consistent with|evidence|significant|positive|diagnos(?:ed|is|es)|dx|indications?",
        "(?:re)?admitted|present(?:ed|s)|developed|underwent|treat(?:ed)?|continues?|refills?",
        "due to|secondary to|because of|(?:complicated|limited) by|c/b|despite|exacerbation",
        "comorbid(?:ities)?|problems|(?:chronic|medical|other) conditions|risk factors",
        "(?:setting|context|cause|source|a?etiology|effects|result) (?:of|for)|background|notable",
        r"follow(?:ed|.?up)|f/u|(?:management|control) of|plan for|\d+ ?mg|taking|takes|at goal",
        "here|today|visit|referr(?:al|ed)|evaluation|impression|assessment|complaint|issues?|dose",
        "individual|infant|child|resident|veteran",
    ),
    _IN_CHINESE,
)
# Anywhere after it.
AFTER = one_of(
    _word(
        r"was|were|since|ago|today|(?:19|20)\d\d|noted|seen|showed|diagnosed|s/p|status post",
        "stable|(?:un)?controlled|improv(?:ed|ing)|wors(?:e|ening)|resolved|exacerbation|continue",
    ),
    _IN_CHINESE,
)
# How a patient's own disease is described, right before the mention's last word.
_DESCRIPTION = _word(
    "(?:mild|moderate|severe|slight|morbid)(?:ly)?|prior|previous|recent|recurrent|longstanding",
    "left|right|bilateral|paroxysmal|persistent|permanent|controlled|stable|essential",
    "postoperative|refractory|decompensated|acute on|stage [\\div]+|following|after|since",
)
DESCRIBED = one_of(
    rf"{_DESCRIPTION}(?:[^a-z,]+[a-z]+){{1,4}}$",
    _word("obese|overweight|chronic afi?b?") + "$",
)

# An entry has few words between its commas, and hardly any of grammar.
RUN_OF_WORDS = r"[a-z]{2}[^ ,:|(]*(?: [^ ,:|(]*[a-z]{2}[^ ,:|(]*| [a-z\d]+ [a-z]{2,}){4}"
# The verbs of a general truth, and what leads in to one that was told to the patient.
HOW_THINGS_ARE = _word(
    "is|are|can|should|includes?|requires?|carr(?:y|ies)|favou?rs?|mean[st]?|namely",
    r"(?:discussed|reviewed|explained|talked|counsell?ed|told)(?: \w+){0,8} (?:that|how|what|why)",
)
HOW_THINGS_ARE_IN_CHINESE = r"(?:科普|宣教|沟通|告知|个别|少数|久而久之)[\p{Han}，、:：]{8,}$"
# The mention is the subject of a definition: "... is graded by the velocity in the artery".
EXPLAINS = r"^ (?:is|are) (?:(?:defin|grad|classifi|report|measur|characteri[sz])ed|an?)(?: \S+){4}"

# The sentence that ends in a colon above a list, of which the mention is in an item.
_ITEM = r"\s*(?:[-–•●*]|\(?\d\d?[.)、])[^\n]*"
LEAD_IN = rf"([^\n.。]*[:：])(?: *\n{_ITEM})+$"
