"""How a form's labels, questions and answers are set. Most match right after a mention."""

import re

from scoring.models.notes.rules.forms.wording import ANY_ANSWER, BOX, IN_DOUBT
from scoring.models.notes.rules.patterns import KIN
from scoring.models.notes.text.patterns import one_of

_HAN = r"[\u4e00-\u9fff]"

# The rest of a label

# Words that go on with a label and leave its meaning alone. Any other might start the next label,
# as in "PMH: HTN Allergies: none".
_NEUTRAL = one_of(
    r"history|hx|status|use|usage|user|abuse|habits?|mellitus|type|stage|i+|diagnosis|diagnosed|dx",
    r"heart|artery|disease|disorder|syndrome|present|current(?:ly)?|ever|now|prior|previous|past|last|in|the|of",
    r"within|\d+|days?|weeks?|months?|years?|before|age|family|relatives?|tobacco|products|per",
    r"consumption|intake|y/n|yes/no|packs?|cigarettes|drinks",
    r"on insulin|requiring insulin|flag|ind|yn|detected|seen|burden|suspected|uncontrolled",
    "episodes",
)
IN_BRACKETS = r" ?[(（\[][^()（）\[\]\n]{2,60}[)）\]]"
_PART_OF_LABEL = one_of(
    IN_BRACKETS,
    # What an item of a score is worth.
    r" \(\+?\d\)(?=:| No\b| Yes\b)",
    rf"[ _](?i:{_NEUTRAL})\b",
    # In HL7, a code's own words follow it: "DM^Diabetes".
    r"\^[\w ]{1,40}+",
    # "Stroke/TIA", and "stroke or heart attack".
    r"(?: ?/ ?|,? (?:or|and/or) )[\w'-]++(?: [a-z][\w'-]*+){0,3}",
    "发作|(?:低通气)?综合[征症]",
    rf"[病症]?(?:家族)?史|情况|状况|与否|嗜好|(?:[/、或]|和[(（/]或[)）]?){_HAN}{{1,8}}+",
)
_QUOTES = r"[\"'*]{0,2}"
LABEL_TAIL = rf"{_PART_OF_LABEL}{{0,6}}?{_QUOTES}"
QUESTION_TAIL = r"[^.?？;:。；\n]{0,120}+[?？]"
# For a mention that is one of a label's examples: "Vascular disease (MI, PAD): no".
OPEN_BRACKET = re.compile(r"[(（][^()（）]*$")
REST_OF_BRACKET = re.compile(
    r"[^()（）]{0,80}[)）](?= ?[:：|\t?]| (?:[012YN]|No|Yes|NO|YES)\b|  | ?\.\.| - )"
)

# Between a label and its answer

_MARK = r"=>|[:：=?？|¦│\t]|\.{2,}+|…++|-{1,2}>|>>|→|_{3,}+|[-–—]++(?= )|(?<=\w)[-–—](?=\w)"
_SEPARATOR = one_of(rf"(?:[ 　]*+(?:{_MARK})){{1,4}}[ 　,]*+{_QUOTES}", r"[ 　]{2,}+")
HAS_SEPARATOR = re.compile(r"[:：=?？|¦│\t…→_–—-]|\.\.|>>|[ 　]{2}")
_REPLY = r"(?:(?i:a|ans|answer|response|reply|result|status|value|patient|pt|答|患者)[:：.] ?)"
# What an item of a score is worth stands before what the patient got.
_WORTH = rf"(?:\+?[12](?: points?)?{_SEPARATOR}(?=[YyNn0无否有是]))"

# After an answer

_NEXT_LABEL = one_of(r"\w+=", r"[A-Z][\w/'-]*(?: [\w/'-]+){0,3}[:?]", rf"{_HAN}{{2,8}}[:：]")
_END = one_of(
    r" ?(?:$|[\n|¦│\t;，；。(（}^]|[.,](?!\d)|[-–=] )",
    r"[ 　]{2}",
    r" \[?[+-]?\d\]?(?: ?(?:points?|pts?))?(?:$|[\s,])",
    f"[ 　]{_NEXT_LABEL}",
)
# "Diabetes: no" is an answer, and "Diabetes: no complications" is not.
_WHOLE_ANSWER = f"{ANY_ANSWER}(?={_QUOTES}{_END})"

_ASKED = rf"{QUESTION_TAIL}{LABEL_TAIL}[ \t:：|.=>-]*"
_YES_OR_NO = "(?:Yes|No|YES|NO|Y|N|[012])"
FILLED = tuple(
    re.compile(pattern)
    for pattern in (
        f"(?:{LABEL_TAIL}{_SEPARATOR}{_WORTH}?|{_ASKED}){_REPLY}?{_WHOLE_ANSWER}",
        # "Diabetes (no)"
        rf"{LABEL_TAIL} ?[(（\[【](?![-–−－+＋_]){ANY_ANSWER}[)）\]】](?![:：]| ?[|\t])",
        # "Diabetes __no__"
        rf"{LABEL_TAIL}[:： ]*_++{ANY_ANSWER}_",
        # "CHF 0, Hypertension 1"
        rf"{LABEL_TAIL}(?: |(?=[无否有是0]))(?![-–_×]){ANY_ANSWER}"
        rf"(?= ?(?:$|[,;，；。|+)]|\.(?!\d))|  | {_NEXT_LABEL})",
        # "diabetes,0"
        rf'{LABEL_TAIL},"?{ANY_ANSWER}(?:"| *$)',
        # "Diabetes No Hypertension Yes"
        rf"{LABEL_TAIL} (?={_YES_OR_NO} [A-Z].*\b{_YES_OR_NO} *$){ANY_ANSWER}\b",
    )
)
PLAIN_YES = re.compile(r"(?i)yes|y|true|pos(?:itive)?|\(?\+\)?|[有是]|阳性")
# A denial that is no answer to an earlier label, since its own words follow it.
OPEN_DENIAL = re.compile(r"(?i)\b(?:no|denie[sd]|never|none|negative)\b(?! *[,;|]|  )[^.;]*$")
# A line that is one field, with any words in its label: "Heart attack, angina or bypass: no".
START_OF_LABEL = re.compile(r"[\W\d]*+(?:[a-zA-Z][.)] )?(?:.*\. )?[^:.;]{0,50}")
_CAPITALISED = " (?!Allerg|Med|Surg|Tobacco|Smok|Alcohol|Drug|Complications)[A-Z](?=[a-z])"
ANY_LABEL = re.compile(
    rf"(?P<rest>(?:[ (/-][A-Z]{{2,}}|{_CAPITALISED}|[^A-Z:.;|\t]){{1,70}}?)"
    r"(?::|\.{3,}+|\t|  | \|| -(?= (?:[YN]|Yes|No)\b))[ \t]*+"
    rf"{ANY_ANSWER}(?: \(.*\))? *(?:$|\.(?!\d))"
)
DOES_NOT_APPLY = re.compile("(?i)not (?:applicable|indicated|needed|required|eligible)|n/a")
SAME_DISEASE = re.compile(r"\bor\b|^, (?:uncontrolled|type|any)")
# "No   Diabetes", to be matched with what stands before the mention.
ANSWER_FIRST = re.compile(
    rf"[\s|]*(?:[(\[]|_(?!_))?(?![-–+1-9]){ANY_ANSWER}(?:[)\]_] +| *[|\t] *|  +| [-–] )"
    r"(?:[\w/]+,? ){0,10}"
)
# "Stroke - father (55)"
RELATIVE_FIELD = re.compile(
    rf"{LABEL_TAIL}{_SEPARATOR}{KIN}(?:$|[ \t|]*(?:$|[,.;(/|\t\d]|and )|  )"
)
OPEN_LABEL = re.compile(
    rf"{LABEL_TAIL}[ |]*+(?P<colon>[:：]\.?)?[ |]*+|{QUESTION_TAIL}{LABEL_TAIL}\s*+"
)
QUESTION = re.compile(QUESTION_TAIL)

# Whole lines

REPLY_LINE = re.compile(rf"[\s|>•-]*{_REPLY}?{_WHOLE_ANSWER}")
AGREEING = re.compile(rf"\W*{_REPLY}?(?i:yes|yeah|i do|i have)\b(?! not| never|n't)")
GAVE_UP = re.compile(rf"\W*{_REPLY}?(?i:(?:not (?:now|any ?more), )?i (?:quit|used to)\b|以前)")
ANY_FIELD = re.compile(rf"[^:：\n]{{2,40}}[:：]\s*(?:$|{ANY_ANSWER}\s*$|{BOX})")
LIST_ITEM = re.compile(r"\s*(?:[#•*-]|\(?\d+[.)、])")
ABOUT_HABIT = re.compile(r"(?i)smok|tobacco|cigar|nicotine|drink|alcohol|etoh|[烟酒吸饮抽喝]")

# What a label asks about

UP_TO_LABEL = re.compile(r".*(?:[.?!;:,|\t。；，]|  )")
_AUXILIARY = "any|do|does|did|have|has|had|are|is|were|was|how|what"
ASKS = re.compile(
    one_of(
        rf"(?i:(?:^|[.:?),] )[\W\d]{{0,8}}(?:q\d*\W+|and )?(?:{_AUXILIARY})\b)[^.?]*$",
        "是否|有无|有没有|[您你]|^问|^医生",
    )
)
ASKS_AFTER = re.compile(r"(?i)\bhow(?:'s| is| has) your $")
OF_FAMILY = re.compile(r"(?i) family (?:history|hx)")
# A no to these does not deny the disease, though a yes implies it.
ABOUT_TREATMENT = re.compile(
    r"(?i)\b(?:treat(?:ed|ment)|medic(?:ation|ine)|meds|pills|therapy|insulin|control|manag|goal"
    r"|quit|stop|cut down|complicat)|服药|治疗|控制|戒"
)
# Neither answer to these says who has it.
ABOUT_PREVENTION = re.compile(
    r"(?i)\b(?:educat|screen|tested|checked|counsel|information|worr|concern|risk of|at risk)|筛查"
)
_CARE = "treatment|medications?|meds|therapy|protocol|measures?|cessation"
_PREVENTION = "education|screen(?:ing)?|counsel+ing|risk|questionnaire|assessment tool"
CARE_FIELD = re.compile(
    rf"(?i: (?:{_CARE}|{_PREVENTION})(?: \w+){{0,2}}){_SEPARATOR}{_WHOLE_ANSWER}"
)
PREVENTION_TITLE = re.compile(
    rf"(?i)(?: (?:{_PREVENTION}|stages|staging)(?: \w+){{0,2}}|风险|筛查|宣教)"
    rf"(?:{IN_BRACKETS})?[:：]"
)
# An entry of a list, with its status or its relative in the next field or on the next line.
_NEXT_FIELD = rf"{LABEL_TAIL}[\s,;|]+"
RELATION_FIELD = re.compile(rf"{_NEXT_FIELD}(?i:relation(?:ship)?): *{KIN}")
STATUS_FIELD = re.compile(
    rf"{_NEXT_FIELD}(?i:(?:status|verification(?: status)?|certainty): *"
    rf"(?:(?P<no>refuted|ruled out|excluded)|{IN_DOUBT}))"
)
# Only a disease that the patient has can be controlled, or present on admission.
_STATE = "(?:well )?controlled|at goal|complications?|poa|present on admission|resolved|chronic"
STATE_FIELD = re.compile(rf"{LABEL_TAIL}[ ,-]+(?i:(?:{_STATE}){_SEPARATOR}(?:yes|no|y|n|none))\b")
