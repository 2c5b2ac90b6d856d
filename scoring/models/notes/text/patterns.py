"""What tokens, markup and the ends of sentences look like. The expressions are for Polars."""

# Markup

BLOCK_TAG = r"(?i:</?(?:br|p|div|li|tr|ul|ol|table|h[1-6])\b[^<>]{0,200}>)"
INLINE_TAG = r"(?i:</?(?:b|i|u|em|strong|span|font|td|th|a|sub|sup|html|body)\b[^<>]{0,200}>)"
ANY_MARKUP = r"<[^<>]*>|&#?\w+;"
LINE_BREAK = rf"\r\n|[\r\n]|{BLOCK_TAG}"

# Tokens

_TOKEN_KINDS = (
    r"(?:Mrs?|Ms|Dr|MRS?)\.",  # a title, whose dot ends no sentence
    r"\p{Han}",  # one Chinese character
    r"[\p{L}\p{M}--\p{Han}]{1,40}",  # a word in any other script
    r"\d{1,20}(?:[.．]\d{1,20})?",  # a number
    r"[(（][-－–−+＋][)）]",  # (+) and (-)
    r"\[ ?[ xX✓✔] ?\]|\[\]",  # a tick box
    r"\.{4,}",  # a row of dots
    BLOCK_TAG,
    INLINE_TAG,
    r"&#?\w{2,6};",  # an HTML entity
    r"\S",  # any other character
)
# Each match is a token with the space before it, so that together they cover the text.
TOKEN = rf"\s*(?:{'|'.join(_TOKEN_KINDS)})"
# Hyphens, bullets, quotes and markup: "non-smoker" and "non smoker" are one phrase.
SKIPPED = r"""^(?:[\p{Pd}\p{Cf}•●○◦▪■·*_"“”「」]|<.+>|&.+;|)$"""
LETTER_OR_DIGIT = r"[\p{L}\p{Nd}]"

# Forms

# Every number has this form.
ANY_NUMBER = "0"
NUMBER = r"^\d.*"
ROW_OF_DOTS = r"^\.{4,}$"
CHINESE_CHARACTER = r"^\p{Han}$"
LOWER_CASE_WORD = r"^\p{Ll}"
PLAIN_CHARACTERS = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&#39;": "'", "&apos;": "'", "’": "'"}

# Sentences

SENTENCE_ENDS = [".", "!", "?", ";", "。"]
ABBREVIATION = r"^(?:[a-z]|vs|approx|hx|pt)$"
# What stands between a form's question and its answer.
PROMPT_ENDS = [":", "?"]
ANSWERS = ["yes", "no", "never", "none", "not", "denies", "y", "n"]
# A line that ends in one of these runs on.
UNFINISHED = [",", "、", "and", "or", "nor", "of", "for", "denies", "has", "with", "any"]
