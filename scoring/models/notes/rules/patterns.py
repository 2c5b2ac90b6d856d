"""The punctuation and small words that the rules know. Medical words are in phrases/."""

from scoring.models.notes.text.patterns import ANY_NUMBER, one_of

# Terms

# A `leading` term counts after one of these.
INTRODUCERS = [":", "(", "|", "a", "an", "pt", "patient", "this"]

# Headings

HEADING_ENDS = [":", "】"]
# Words that lead on to a list: some way before its colon, and right before it.
POINTERS = ["following", "these", "include", "includes", "including", "下"]
UNFINISHED = ["of", "for", "any", "had", "has", "have", "with", "if"]
AFTER_HEADING = ["(", "]", "=", "#", ">"]
# How a numbered item starts: "1." or "(a)".
ITEM_NUMBERS = [ANY_NUMBER, "("]
LETTERED_ITEM = r"^(?:[IVX]{1,5}|[A-Za-z一二三四五六七八九十])$"
LETTERS = r"^\p{L}"
CAPITALS = r"^[A-Z]{3}"

# Scopes

# One of these may stand between two words of a cue: "does not yet have", "cannot fully exclude".
# So may the dot of an abbreviation, as in "neg. for".
ADVERBS = [
    *("yet", "ever", "even", "also", "still", "really", "actually", "truly", "clearly", "now"),
    *("currently", "presently", "previously", "recently", "formally", "officially", "clinically"),
    *("completely", "entirely", "fully", "totally", "definitely", "definitively", "reliably"),
    *("confidently", "effectively", "essentially", "strongly", "specifically", "."),
]
LIST_SEPARATORS = [",", "、", "/", "or", "and"]
# A sentence with none of these may be a general truth.
PERSONAL = [
    *("he", "she", "his", "her", "him", "i", "we", "my", "patient", "pt", "mr", "mrs", "ms"),
    *("was", "were", "had", "history", "hx", "h/o", "s/p", "known", "today", "likely"),
    *("ago", "since", "stable", "controlled", "continue", "showed", "shows", "status"),
    *("noted", "mild", "positive", "+", "yes", "revealed", "old", "yo", "y/o"),
    *"史年予示患",
]
# With one of these, it is taken for one.
GENERAL = [
    *("may", "can", "must", "might", "could", "leads", "unless", "depending", "helps"),
    *("people", "adults", "patients", "persons", "anyone"),
    *("sometimes", "examples", "causes", "reasons", "criteria", "e.g", "etc", "!"),
    *"若勿",
]
# A disease that is one of several choices is no fact.
CHOICES = ["or", "或"]
WORD_OR_NUMBER = r"^\w"
# (+), (-) and tick boxes.
SIGN = r"^(?:[(\[].+|[☐□☑☒■])$"
# Trimmed from a cue that is shown.
CUE_PUNCTUATION = " :,?：，("

# Outlines and tables. These are for Python.

_RELATIVE = one_of(
    r"(?:grand)?(?:mother|father|parent)s?|grand[mp]a|mom|mum|dad|brothers?|sisters?|siblings?|sibs?",
    r"(?:grand)?(?:sons?|daughters?|child(?:ren)?)|aunts?|uncles?|cousins?|[mp]g[mf]",
    r"(?:blood )?relatives?",
)
KIN = one_of(
    rf"(?i:\b(?:(?:[mp]aternal|mat|pat)\.? )?{_RELATIVE}\b)",
    r"(?i:\b(?:family(?: members?| history| hx)?|[mp]aternal|neg hx)\b)",
    r"[父母]亲?|[兄弟姐妹哥]+|子女|儿子|女儿|外?祖[父母]|家族|亲属",
)
_SYSTEM = one_of(
    r"cardi\w+|cv|heart|vascular|endo\w*|metabolic|cancers?|onc\w*|malignanc\w+|neuro\w*|psych\w*",
    r"mental health|renal|kidney|resp\w*|pulm\w*|gi|gastro\w+|gu|genito\w+|ha?em\w*|lymph\w*",
    r"genetic|musculo\w+|msk|rheum\w*|autoimmune|constitutional",
    r"心血管|内分泌|肿瘤|神经|呼吸|循环|消化|泌尿|代谢|遗传病",
)
_DETAIL = one_of(
    r"others?|comments?|conditions?|(?:positive|negative|significant)(?:s| for)?|denies|status",
    r"age(?: of onset)?|onset|cause of death|[mf]|bro|sis|其他",
)
_OF_SYSTEM = rf"[ /&]+(?:and|diseases?|disorders?|conditions|system|history|{_SYSTEM})|系统|疾病"
# The parts of a family history, or of a list of denials.
SUBHEADING = rf"(?i){_SYSTEM}(?:{_OF_SYSTEM}){{0,4}}|{_DETAIL}"
