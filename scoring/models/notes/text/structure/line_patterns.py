"""How a line can start and end, for telling whether it was wrapped. They are for Polars."""

from scoring.models.notes.text.patterns import one_of

_SMALL_WORD = one_of(
    "an|the|and|or|nor|of|for|to|in|on|with|without|by|from|his|her|their|any|has|had|have|is|was",
    "are|were|does|did|that|who|but|include|includes|including|denies|known|prior|h/o|s/p|r/o|w/",
)
_ITEM = one_of(
    r"[-–•●○◦▪·*#>☐□☑☒■|\[①-⑳【_]|\([ xX]\)",
    r"\(?(?:[12]?\d|[a-z])[.)](?: |\p{Han})|[(（]?[12]?\d[、）]|（?[一二三四五六七八九十]+[、）]",
)
_LABEL = one_of(
    r"[A-Z][A-Za-z\d/&'()-]*(?: [A-Za-z\d/&'()-]+){0,3} ?[:?](?:\s|$)",
    r"[a-z/]+(?: [a-z]+)?:",
    r"[\p{Han} ]{2,8}[:：]",
)

LOOKS = {
    # These start a line of their own.
    "item": f"^{_ITEM}",
    "label": f"^{_LABEL}",
    "capitals": r"^[A-Z][A-Z/& ]{4,}$",
    "tabular": r"[\t|]|   |\.{4}",
    # These hardly do.
    "lower_case": r"^[a-z](?:[^A-Z]|$)",
    "opens_with_punctuation": r"^[,，。、；）]",
    # No line is meant to end so, though "denies" after a colon is an answer.
    "unfinished": rf"(?:[,、，(（/&]|(?:^|[^:?| ] +)(?:a|(?i:{_SMALL_WORD}))|否认|[及和或与伴的])$",
    "hyphenated": r"[A-Za-z\d]-$",
    # The first words of a heading: "... none. FAMILY".
    "cut_heading": r"[.,] *[A-Z][A-Za-z]*(?: [A-Z][A-Za-z]*){0,2}$",
    "closed": r"[.!?:;。！？：；]$",
    "stop": r"\.(?: |$)|[。；？]",
    "punctuated": r"[,，。、；]|\.(?: |$)",
    "capitalised": r"^[^A-Za-z]*[A-Z]",
    "chinese": r"[\x{3001}-\x{9fff}，；：（）]",
}
# Up to a space or a hyphen, where a line may be broken. In Chinese, one character.
FIRST_WORD = r"^([!-~]*?[a-z]-|[!-~]+|.)"
