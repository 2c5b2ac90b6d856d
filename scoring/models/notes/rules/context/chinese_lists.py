"""A Chinese list of denials that is written with commas.

A list has its own comma, "、", and the usual one ends a denial. But people often type that one
instead, so a denial goes on where the list's own words show that it is one.

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> notes = ["无肝炎，高血压，结核等病史。", "否认肝炎史，高血压史。", "无肝炎，高血压5年。"]
>>> Rules(Lexicon.shipped())(pl.Series(notes))["assertion"].to_list()
['absent', 'absent', 'present']
"""

import polars as pl

from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import Tokens

# In characters on either side.
_REACH = 60
# A name has no verb, such as "has", "suffers" or "was found", and no time.
_NAME = r"[\p{Han}、--[有患发诊因但曾年]]{1,12}"
_BEFORE, _AFTER = pl.col("before"), pl.col("after")
# "No A, B, C and such diseases."
_SUMMED_UP = _BEFORE.str.contains(rf"(?:否认|无|没有)(?:{_NAME}[，,])+$") & _AFTER.str.contains(
    rf"^(?:病?史)?(?:[，,、及和]{_NAME})*等\p{{Han}}{{0,5}}[病史]"
)
# "Denies a history of A, a history of B."
_IN_PARALLEL = _BEFORE.str.contains(rf"否认(?:{_NAME}史[，,])+$") & _AFTER.str.contains(
    rf"^病?史(?:[，,、]{_NAME}史)*(?:[。；;\n]|$)"
)


def with_chinese_lists(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    is_chinese = tokens.vocabulary.str.contains(r"^\p{Han}").to_numpy()
    rows = pl.Series(is_chinese[tokens.form[spans["first"].to_numpy()]]).arg_true()
    first, last = edges(spans[rows])
    note, start, end = tokens.note[first], tokens.plain_start[first], tokens.plain_end[last]
    around = {
        "before": tokens.plain_excerpts(note, (start - _REACH).clip(0), start),
        "after": tokens.plain_excerpts(note, end, end + _REACH),
    }
    denial = _BEFORE.str.extract("(?s).*(否认|无|没有)")
    looks = pl.DataFrame(around).select(denial=pl.when(_SUMMED_UP | _IN_PARALLEL).then(denial))
    denied = pl.col("denial").is_not_null()
    return with_columns_at(spans, rows, looks).with_columns(
        assertion=pl.when(denied).then(pl.lit("absent")).otherwise("assertion"),
        assertion_cue=pl.coalesce("denial", "assertion_cue"),
    )
