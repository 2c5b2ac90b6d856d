"""How a line can start and end, for telling whether it was wrapped. They are for Polars."""

from scoring.models.notes.text.patterns import one_of

_SMALL_WORD = one_of(
    "an|at|the|and|or|nor|of|for|to|in|on|with|without|by|from|his|her|their|any|has|had|have|is|was",
    "are|were|does|did|that|who|but|include|includes|including|denies|known|prior|h/o|s/p|r/o|w/",
    r"(?:does|did|has|had|is|was) not|(?:mother|father|brother|sister|wife|husband)'s",
)
_ITEM = one_of(
    r"[-–•●○◦▪·*#>☐□☑☒■|\[①-⑳【_]|\([ xX]\)",
    r"\(?(?:[12]?\d|[a-z])[.)](?: |\p{Han})|[(（]?[12]?\d[、）]|（?[一二三四五六七八九十]+[、）]",
)
_LABEL = one_of(
    r"[A-Z][A-Za-z\d/&'()-]*(?: [A-Za-z\d/&'()-]+){0,3} ?[:?](?:\s|$)",
    r"(?:[MP]at\. )?[a-z/]+(?: [a-z]+)?:",
    r"(?:[\p{Han} ]{2,8}|[问答])[:：]",
)
_FIRST_OF_NAME = one_of(
    "high|blood|heart|sleep|kidney|renal|family|chronic|atrial|myocardial|coronary|artery",
    "congestive|obstructive|peripheral|aortic|transient|ischemic|not|no known|type|stage|class",
    "suspected|possible|probable",
)
_LAST_WORDS = one_of(
    r"\S+(?: \S+)?(?:[.)]|\? +\w+)|\d [a-z]+(?: [a-z].*)?|Center|Clinic|Unit",
    # A few characters that end no heading.
    r"\p{Han}{0,2}[\p{Han}--[史查断诉划理嘱况]]",
)
_BOX = r"[☐□☑☒■○●√✓]|\[.?\]|\([ xX]\)"
_SECTION = "History|Hx|List|Exam|Plan|Signs|Systems|Medications|Problems|Index|Score|Screening"

LOOKS = {
    # These start a line of their own.
    "item": f"^{_ITEM}",
    "label": f"^{_LABEL}",
    "capitals": r"^[A-Z][A-Z/& ]{4,}$",
    "title": rf"^(?:[A-Z][a-z]+ ){{1,3}}(?:{_SECTION})$",
    "field": r"^[A-Z][^:.]{2,60}(?::|\.{3}) *\S{1,5}$",
    "tabular": r"[\t|]|   |\.{4}",
    # These hardly do.
    "lower_case": r"^[a-z](?:[^A-Z]|$)",
    "continues": r"^(?:[,，。、；）]|= [a-z]|(?:of|or|with) \w)",
    "last_words": f"^{_LAST_WORDS}$",
    "only_answers": rf"^\.* *(?:(?:{_BOX}|Yes|No|YES|NO|[YN012]|[是否有无]) *)+$",
    "answers_header": r"^(?i:yes +no|no +yes|y +n|是 +否|有 +无)$",
    # No line is meant to end so, though "denies" after a colon is an answer.
    "unfinished": rf"(?:[,、，(（/&]|(?:^|[^:?| ] +)(?:a|(?i:{_SMALL_WORD}))|否认|[及和或与伴的])$",
    # Nor so, if it is full: amid a name, a list or a bracket, or with a box before its word.
    "cut_phrase": rf"(?i)(?:\b{_FIRST_OF_NAME}|,|\([a-z][^()]*)$",
    "cut_box": rf"^(?:{_BOX}).*(?:{_BOX})$",
    "opens_question": r"(?:^|[.:] )(?:Do|Does|Did|Have|Has|Is|Are|Any) [^.?]*$",
    "hyphenated": r"[A-Za-z\d]-$",
    # The first words of a heading: "... none. FAMILY".
    "cut_heading": r"[.,] *[A-Z][A-Za-z]*(?: [A-Z][A-Za-z]*){0,2}$",
    "closed": r"[.!?:;。！？：；]$",
    # A form's field, with its answer as a number or as a word.
    "coded": r"(?:[:：]|[a-z],)[012]$",
    "answered": r"[:?] +(?:Yes|No|Y|N)$",
    # Numbered options with no choice yet, as in "1无 2高血压", and what goes on from them.
    "open_options": r"1[无否未从]\S* +2\p{Han}[^【（(\[]*$",
    "more_options": r"^(?:\d\d?\p{Han}|[【（(\[]\d)",
    "ends_sentence": r"[.!?。！？]$",
    "stop": r"\.(?: |$)|[。；？]",
    "punctuated": r"[,，。、；]|\.(?: |$)",
    "capitalised": r"^[^A-Za-z]*[A-Z]",
    "chinese": r"[\x{3001}-\x{9fff}，；：（）]",
}
# Up to a space or a hyphen, where a line may be broken. In Chinese, one character.
FIRST_WORD = r"^([!-~]*?[a-z]-|[!-~]+|.)"
