"""The punctuation and small words that the rules know. Medical words are in phrases/."""

from scoring.models.notes.text.patterns import ANY_NUMBER

# Terms

# A `leading` term counts after one of these.
INTRODUCERS = [":", "(", "|", "a", "an", "pt", "patient", "this"]

# Headings

HEADING_ENDS = [":", "】"]
# How a numbered item starts: "1." or "(a)".
ITEM_NUMBERS = [ANY_NUMBER, "("]
LETTERS = r"^\p{L}"
CAPITALS = r"^[A-Z]{3}"

# Scopes

LIST_SEPARATORS = [",", "、", "/", "or", "and"]
WORD_OR_NUMBER = r"^\w"
# (+), (-) and tick boxes.
SIGN = r"^(?:[(\[].+|[☐□☑☒■])$"
# Trimmed from a cue that is shown.
CUE_PUNCTUATION = " :,?：，("
