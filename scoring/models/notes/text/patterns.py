"""What tokens and the ends of sentences look like. The expressions are for Polars."""


def one_of(*options: str) -> str:
    """An expression that matches any of some others."""
    return f"(?:{'|'.join(options)})"


# Tokens

_TOKEN_KINDS = (
    r"(?:Mrs?|Ms|Dr|MRS?|[Pp]ulm)\.",  # a short form whose dot ends no sentence
    r"\p{Han}",  # one Chinese character
    r"[\p{L}\p{M}--\p{Han}]{1,40}",  # a word in any other script
    r"\d{1,20}(?:[.．]\d{1,20})?",  # a number
    r"[(（][-－–−+＋][)）]",  # (+) and (-)
    r"\[ ?[ xX✓✔] ?\]|\[\]",  # a tick box
    r"\.{4,}",  # a row of dots
    r"\S",  # any other character
)
# Each match is a token with the space before it, so that together they cover the text.
TOKEN = rf"\s*{one_of(*_TOKEN_KINDS)}"
# Hyphens, bullets and quotes: "non-smoker" and "non smoker" are one phrase.
_SKIPPED = r"""\p{Pd}\p{Cf}•●○◦▪■·*_"“”「」"""
SKIPPED = f"^[{_SKIPPED}]?$"
ONLY_SKIPPED = rf"^[{_SKIPPED}\s＊＿＂]*$"
LETTER_OR_DIGIT = r"[\p{L}\p{Nd}]"

# Forms

# Every number has this form.
ANY_NUMBER = "0"
NUMBER = r"^\d.*"
ROW_OF_DOTS = r"^\.{4,}$"
CHINESE_CHARACTER = r"^\p{Han}$"
LOWER_CASE_WORD = r"^\p{Ll}"
PLAIN_CHARACTERS = {"’": "'"}

# Sentences

SENTENCE_ENDS = [".", "!", "?", ";", "。"]
ABBREVIATION = r"^(?:[a-z]|[Hh]x|[Pp]t|sig|neg|wk|[MPmp]at)$"
# No sentence ends with one of these and its dot.
LEADING_ON = ["vs", "approx", "incl", "esp", "prev", "fam", "Fam", "poss", "Poss", "susp", "Susp"]
# What stands between a form's question and its answer.
PROMPT_ENDS = [":", "?"]
ANSWERS = ["yes", "no", "never", "none", "not", "denies", "y", "n"]
