"""Results that are answers to questions, given in words or as codes."""

from functools import cache

import polars as pl

from scoring.contract.cells.missing import MISSING, UNKNOWN
from scoring.contract.vocabulary.observation_codes import (
    FAMILY_HISTORY,
    PREGNANCY_SNOMED,
    PREGNANT,
    RELATIVES_DISEASE,
    SMOKING_ANSWERS,
)

_NO_ANSWER = "unknown"
_YES = r"^(yes|y|true|t|1|1 0|positive|present|la33 6|373066001|是|有)$"
_NO = r"^(no|n|false|f|0|0 0|negative|absent|none|la32 8|373067005|否|无)$"


def _coded(codes: str) -> str:
    return rf"\b({'|'.join(code.lower().replace('-', ' ') for code in codes.split())})\b"


# An answer with any other word is not guessed at, since that word may be "former" misspelt.
_WORDS_OF_A_SMOKER = (
    "smoker|smokes|smoking|tobacco|user?|cigarettes?|cigars?|pipe|light|moderate|heavy|social|"
    "occasional|active|current|currently|daily|every|some|days?|a|per|of|yes|finding|偶尔|经常|吸烟|"
    "([0-9]+ ){1,2}(ppd|packs?|cigs( d)?|cigarettes|a|per)"
)
_STILL_SMOKES = (
    r"(trying|tried|ready|wants|plans|unable) to (quit|stop)|(about|in) (quitting|stopping)"
    r"|quit attempt|(not|never) (quit|stopped)$|relapsed|未戒|戒烟失败"
    r"|^smoked (with)?in (the )?(past|last) (30 days|month)|cigarettes .* day in last 30 days"
)
_DOES_NOT_SMOKE = (
    r"\b(non?|not|not a|does not|denies) ?(current(ly)? )?(using )?(smok|tobacco|user\b)"
    r"|^(denies|current(ly)? no)$|^0 (ppd|packs?|cigarettes)\b|不吸烟"
)
# Something that is not smoked.
_OTHER_PRODUCT = (
    r"\b((current|currently|former|never|no|not) )?"
    r"(smokeless|chews|chewing|snuff|vap(es|er|ed|ing)|e cig\w*)( tobacco)?( user?)?\b"
)
_FREQUENCIES = [
    ("never", rf"^never$|{_NO}"),
    ("occasional", r"^(occasional(ly)?|sometimes|rarely|monthly)$"),
    ("weekly", r"^weekly$"),
    ("daily", r"^(daily|every day)$"),
]
# For each question, its answers with their patterns. The first that fits is taken. The text is in
# lower case, with a space for each mark of punctuation.
_PATTERNS = {
    "smoking": [
        *((answer, _coded(" ".join(codes))) for answer, codes in SMOKING_ANSWERS.items()),
        (_NO_ANSWER, r"^unknown|(never|not) (assessed|asked)|consumption unknown|^$"),
        (_NO_ANSWER, r"^(patient (refused|declined)|current status unknown)$"),
        (_NO_ANSWER, _coded("266927001 LA18980-5")),
        ("current", r"smoking again"),
        ("former", r"^(former|ex)\b"),
        ("current", _STILL_SMOKES),
        ("never", r"\bnever\b|lifelong non|从不|从未"),
        ("non_smoker", r"^current(ly)? (a )?(non|not) ?smok|smok\w+ no$|^no smoking in"),
        ("current", r"^current(ly)? ((every|some) day |cigarette |heavy |light )?smok"),
        # Whether they have given up since is not said.
        (_NO_ANSWER, r"^smoked (with)?in (the )?(past|last) (12 months|year)"),
        ("former", r"\b(former|ex|exsmoker|quit|past|previous|prior|stopped)\b|已戒|戒烟"),
        ("non_smoker", rf"{_DOES_NOT_SMOKE}|{_NO}"),
        (_NO_ANSWER, r"passive|second ?hand|^(tobacco|smoking status|unknown)$"),
        ("current", r"^smoker current status unknown$"),
        ("current", rf"^(({_WORDS_OF_A_SMOKER}) ?)+$|{_YES}"),
    ],
    "exercise": _FREQUENCIES,
    "drinking": _FREQUENCIES,
    FAMILY_HISTORY: [("yes", _YES), ("no", _NO)],
    RELATIVES_DISEASE: [
        (_NO_ANSWER, r"\b(no|not|none|denies|neg|negative|without|unknown)\b"),
        (_NO_ANSWER, r"insipidus|gestational|pre ?diabet"),
        ("yes", rf"diabet|糖尿病|^e1[01]|{_coded('73211009 44054006 46635009')}"),
        (_NO_ANSWER, ""),
    ],
    PREGNANT: [
        (_NO_ANSWER, rf"possibl|could be|unsure|unknown|not known|{_coded('261665006 LA4489-6')}"),
        ("no", r"\b(not|non|never|denies|no longer) ?(\w+ )?pregnant|pregnant no$|^postpartum$"),
        ("no", rf"{_NO}|{_coded('60001007 LA26683-5')}"),
        (_NO_ANSWER, r"(to get|to become|partner|recently|previously) pregnant"),
        ("yes", rf"pregnant|{_YES}|{_coded(f'{PREGNANCY_SNOMED} LA15173-0')}"),
    ],
}


def is_blank(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().str.to_lowercase().is_in(MISSING + UNKNOWN)


def read_answers(question: str, reports: pl.DataFrame) -> pl.DataFrame:
    """`report`, `about`, and the `answer` or the `fault`. "Unknown" gives no row."""
    answer = pl.col("answer")
    fault = pl.when(answer.is_null()).then(pl.lit("whose value is not understood"))
    read = reports.select("report", "about", answer=_answer_to(question)).with_columns(fault=fault)
    return read.filter(answer.ne_missing(_NO_ANSWER))


@cache
def _answer_to(question: str) -> pl.Expr:
    words = pl.col("value").str.to_lowercase().str.replace_all(r"[\W_]+", " ")
    if question == "smoking":
        words = _about_smoking(words)
    words = words.str.strip_chars()
    # A code that is itself an answer may have a value that takes it back.
    stated = pl.when(words.str.contains(_NO)).then(pl.lit(_NO_ANSWER)).otherwise("answer")
    return pl.coalesce(
        pl.when(pl.col("answer").is_not_null()).then(stated),
        pl.when(is_blank(pl.col("value"))).then(pl.lit(_NO_ANSWER)),
        *(
            pl.when(words.str.contains(pattern)).then(pl.lit(said))
            for said, pattern in _PATTERNS[question]
        ),
    )


def _about_smoking(words: pl.Expr) -> pl.Expr:
    """Of "former smoker, never vaped" the first half is left, and of "vaping: yes" nothing."""
    rest = words.str.replace_all(_OTHER_PRODUCT, "")
    says_something = (rest == words) | rest.str.contains("smok|cigar")
    return pl.when(says_something).then(rest).otherwise(pl.lit(""))


def weeks(value: pl.Expr, unit: pl.Expr) -> pl.Expr:
    """A gestational age such as 28, 28w3d, or 196 in days."""
    number = value.str.extract(r"^\s*([0-9]{1,3})").cast(pl.Float64)
    in_days = unit.str.contains("(?i)^d") | value.str.contains(r"(?i)^\s*\d+\s*d")
    return pl.when(in_days).then(number / 7).otherwise(number)
