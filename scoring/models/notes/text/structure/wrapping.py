r"""Joining the lines that were broken only because they were full.

Whether a break was meant shows in three things: whether the next word would have fitted, how the
line ends, and how the next one starts.

>>> from scoring.models.notes.text.structure.edits import edited
>>> note = "He tells me that as far as he knows he does not\nsmoke.\nNo fever\nHypertension"
>>> edited(note, unwrap(pl.Series([note]))[0]).splitlines()
['He tells me that as far as he knows he does not smoke.', 'No fever', 'Hypertension']
"""

import polars as pl

from scoring.models.notes.text.structure.edits import Edits

SOFT_HYPHEN = "\xad"

# In columns, of which a Chinese character takes two. Nobody wraps narrower or wider.
_MIN_WIDTH = 28
_MAX_WIDTH = 140
# A line this long that runs on in lower case was wrapped, whatever the others are like.
_LONG_LINE = 55
# A proportional font, or a limit in bytes, leaves full lines this uneven.
_CHINESE_SLACK = 3

_HAN = r"[\p{Han}，。、；：（）“”！？]"
# No line is meant to end in these.
_UNFINISHED = (
    r"(?:[,、，(（/&]|(?:^|[^:?|\s] +)(?:a|(?i:an|the|and|or|nor|of|for|to|in|on|with|without|by|from"
    r"|his|her|their|any|has|had|have|is|was|are|were|does|did|that|who|but|include|includes"
    r"|including|denies|known|prior|h/o|s/p|r/o|w/))|^(?i:denies)|否认|[及和或与伴的])$"
)
# These start a line of their own: an item, a tick box, a table's row, or a label with its colon.
_ITEM = (
    r"[-–•●○◦▪·*#>☐□☑☒■|\[①-⑳【]|\(?(?:\d\d?|[a-z])[.)](?: |\p{Han})|[(（]?\d\d?[、）]|\([ xX]\)|_"
)
_LABEL = r"[A-Z][\w/&'()-]*(?: [\w/&'()-]+){0,3} ?[:?](?:\s|$)|[\p{Han} ]{2,8}[:：]"
_LABEL_IN_LOWER_CASE = r"[a-z/]+(?: [a-z]+)?:"
_CAPITALS_ALONE = r"[A-Z][A-Z/& ]{4,}$"
_COLUMNS = r"\t|\||\S {3,}\S|\.{4}"
_CLOSED = r"[.!?:;。！？：；]$"

_LINE = pl.col("line")
_NEXT = _LINE.shift(-1)
_WIDTH = pl.col("width")


def unwrap(texts: pl.Series) -> Edits:
    rows = texts.str.contains("\n", literal=True).arg_true()
    if rows.is_empty():
        return {}
    joints = _judged(_described(_lines(rows, texts.gather(rows)))).filter("joined").collect()
    edits: Edits = {}
    for note, start, end, glue in joints["note", "end", "next_start", "glue"].iter_rows():
        edits.setdefault(note, []).append((start, end, glue))
    return edits


def _lines(rows: pl.Series, texts: pl.Series) -> pl.LazyFrame:
    """Each line without the space around it, and the offsets of that space."""
    whole = pl.col("whole")
    length = whole.str.len_chars().cast(pl.Int64)
    passed = (length + 1).cum_sum() - (length + 1)
    first_of_note = pl.col("note").ne_missing(pl.col("note").shift())
    return (
        pl.LazyFrame({"note": rows, "whole": texts.str.split("\n")})
        .explode("whole")
        .with_columns(
            offset=passed - pl.when(first_of_note).then(passed).forward_fill(),
            line=whole.str.strip_chars(),
            length=whole.str.strip_chars_end().str.len_chars().cast(pl.Int64),
        )
        .with_columns(indent=pl.col("length") - _LINE.str.len_chars())
        .with_columns(
            end=pl.col("offset") + pl.col("length"),
            next_start=(pl.col("offset") + pl.col("indent")).shift(-1),
            # A Chinese character takes three bytes.
            width=pl.col("length") + (_LINE.str.len_bytes() - _LINE.str.len_chars()) // 2,
        )
    )


def _described(lines: pl.LazyFrame) -> pl.LazyFrame:
    """What each line, and the break after it, look like."""
    tabular = _LINE.str.contains(_COLUMNS)
    is_prose = ~tabular & _LINE.str.contains(r"[\p{L}]") & (_WIDTH <= _MAX_WIDTH)
    next_word = _NEXT.str.extract(r"^([!-~]*?(?:[a-z]-|\s|$)|[!-~]+|.)").str.strip_chars_end()
    return lines.with_columns(
        open=(pl.col("note") == pl.col("note").shift(-1)) & (_LINE != "") & (_NEXT != ""),
        limit=pl.when(is_prose).then(_WIDTH).max().over("note"),
        length_limit=pl.when(is_prose).then("length").max().over("note"),
        next_word=next_word.str.len_chars(),
        tabular=tabular,
        closed=_LINE.str.contains(_CLOSED),
        unfinished=_LINE.str.contains(_UNFINISHED),
        chinese=_LINE.str.contains(_HAN),
        ends_chinese=_LINE.str.contains(f"{_HAN}$"),
        item=_LINE.str.contains(f"^(?:{_ITEM})"),
        label=_LINE.str.contains(f"^(?:{_LABEL}|{_LABEL_IN_LOWER_CASE})"),
        capitals=_LINE.str.contains(f"^{_CAPITALS_ALONE}"),
        lower_case=_LINE.str.contains(r"^\p{Ll}(?:[^A-Z]|$)"),
        punctuated=_LINE.str.contains(r"[,，。、；]|\.(?: |$)"),
        hyphenated=_LINE.str.contains(r"[\p{L}\d]-$"),
    )


def _judged(lines: pl.LazyFrame) -> pl.LazyFrame:
    """Add whether each line is `joined` to the next, and by what `glue`."""

    def following(name: str) -> pl.Expr:
        return pl.col(name).shift(-1)

    limit, next_word = pl.col("limit"), pl.col("next_word")
    chinese = pl.col("chinese") | following("chinese")
    # Chinese is cut at any character, by their number or by their columns.
    full_in_chinese = (_WIDTH + next_word + _CHINESE_SLACK > limit) | (
        pl.col("length") + next_word > pl.col("length_limit")
    )
    full = pl.when(chinese).then(full_in_chinese).otherwise(_WIDTH + 1 + next_word > limit)
    lines = lines.with_columns(
        full=full & _WIDTH.is_between(_MIN_WIDTH // 2, _MAX_WIDTH) & (limit >= _MIN_WIDTH),
        may_join=pl.col("open") & ~following("item") & ~following("tabular"),
    )

    full, may_join, closed = pl.col("full"), pl.col("may_join"), pl.col("closed")
    unlabelled = may_join & ~following("label") & ~pl.col("tabular")
    goes_on_as_prose = following("punctuated") | following("full")
    runs_on = (
        pl.when(chinese)
        .then(full & pl.col("punctuated") & following("punctuated"))
        .otherwise(
            following("lower_case")
            & ((_WIDTH >= _LONG_LINE) | ((full | (_WIDTH >= _MIN_WIDTH)) & goes_on_as_prose))
        )
    )
    lines = lines.with_columns(
        evident=(unlabelled & ~closed & runs_on)
        | (may_join & pl.col("unfinished") & (full | ~following("label")))
        | (may_join & pl.col("hyphenated") & following("lower_case"))
    )

    # Where some full lines evidently run on, so do the other full ones, whatever comes next.
    wrapped = (pl.col("evident") & full).sum().over("note") >= 1
    return lines.with_columns(
        joined=pl.col("evident") | (wrapped & full & unlabelled & ~closed & ~following("capitals")),
        end=pl.col("end") - pl.col("hyphenated"),
        glue=pl.when("hyphenated")
        .then(pl.lit(SOFT_HYPHEN))
        .when(chinese)
        .then(pl.lit(""))
        .otherwise(pl.lit(" ")),
    )
