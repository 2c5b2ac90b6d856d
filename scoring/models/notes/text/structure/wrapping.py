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
from scoring.models.notes.text.structure.line_patterns import FIRST_WORD, LOOKS

SOFT_HYPHEN = "\xad"

# In columns, of which a Chinese character takes two. Nobody wraps narrower or wider.
_MIN_WIDTH = 28
_MAX_WIDTH = 160
# A line this long that runs on in lower case was wrapped, whatever the others are like.
_LONG_LINE = 55
# Keeping punctuation off the start of a line leaves full lines this uneven.
_CHINESE_SLACK = 3
# The page may be so much wider than the widest line that is seen to run on.
_PAGE_SLACK = 12

_LINE = pl.col("line")
_WIDTH = pl.col("width")
_LENGTH = pl.col("length")


def unwrap(texts: pl.Series) -> Edits:
    rows = texts.str.contains("\n", literal=True).arg_true()
    if rows.is_empty():
        return {}
    lines = _judged(_described(_lines(rows, texts.gather(rows))))
    # The streaming engine takes longer to start than this takes to run.
    joints = lines.filter("joined").collect(engine="in-memory")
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
    """A flag for each of the ways that a line can look."""
    next_line = _LINE.shift(-1)
    return lines.with_columns(
        **{name: _LINE.str.contains(pattern) for name, pattern in LOOKS.items()},
        next_word=next_line.str.extract(FIRST_WORD).str.len_chars(),
        followed=(pl.col("note") == _next("note")) & (_LINE != "") & (next_line != ""),
    )


def _judged(lines: pl.LazyFrame) -> pl.LazyFrame:
    """Add whether each line is `joined` to the next, and by what `glue`.

    The lines that evidently run on show how wide the page was. Others that fill it run on too.
    """
    lines = lines.with_columns(
        in_chinese=pl.col("chinese") | _next("chinese"),
        may_join=pl.col("followed") & ~(_is_filled_in() | _next("item") | _next("tabular")),
    )
    lines = lines.with_columns(locally_full=_fills(_most_nearby(_WIDTH), _most_nearby(_LENGTH)))
    lines = lines.with_columns(
        evident=pl.col("may_join") & _runs_on(),
        cut=pl.col("followed") & _fills(*_most_in_note(pl.lit(True))) & _leaves_a_remainder(),
    )

    measures_page = pl.col("evident") & pl.col("locally_full")
    width, length = _most_in_note(measures_page)
    lines = lines.with_columns(on_page=(width + _PAGE_SLACK >= _WIDTH) | (length == _LENGTH))
    fills_page = pl.col("on_page") & _fills(*_most_in_note(pl.col("on_page")))
    # After a stop, one full line may be chance.
    surely_wrapped = measures_page.sum().over("note") > 1
    ends_part = pl.col("tabular") | _next("capitals") | _next("title")
    ends_part |= (_next("label") & ~pl.col("cut_heading")) | (pl.col("field") & _next("field"))
    by_width = fills_page & ~ends_part & (surely_wrapped | ~pl.col("closed"))
    # Text that was wrapped twice has a short line after each full one.
    after_full_line = (pl.col("evident") | (fills_page & surely_wrapped)).shift()
    remnant = after_full_line & ~pl.col("closed") & _next("lower_case")
    remnant &= _next("stop") | _next("locally_full")

    options = pl.col("followed") & pl.col("open_options") & _next("more_options")

    return lines.with_columns(
        joined=options
        | pl.col("evident")
        | pl.col("cut")
        | (pl.col("may_join") & (by_width | remnant)),
        end=pl.col("end") - pl.col("hyphenated"),
        glue=pl.when("hyphenated")
        .then(pl.lit(SOFT_HYPHEN))
        .when(pl.col("cut") & _next("only_answers"))
        .then(pl.lit("  "))
        .when(pl.col("in_chinese") & ~options)
        .then(pl.lit(""))
        .otherwise(pl.lit(" ")),
    )


def _is_filled_in() -> pl.Expr:
    """Whether a line ends with a field's answer. "Allergies: No" may go on with "known"."""
    return pl.col("coded") | (pl.col("answered") & ~_next("lower_case"))


def _runs_on() -> pl.Expr:
    full, punctuated = pl.col("locally_full"), pl.col("punctuated")
    # In a note that is all in lower case, a small letter proves nothing.
    has_sentences = (pl.col("capitalised") | pl.col("stop")).any().over("note")
    as_prose = has_sentences & (_next("punctuated") | _next("locally_full"))
    in_english = _next("lower_case") & (
        (_WIDTH >= _LONG_LINE) | ((_WIDTH >= _MIN_WIDTH) & as_prose & ~pl.col("tabular"))
    )
    # Chinese has no capitals to go by, but its full lines are exactly as long as each other.
    has_twin = (full.sum().over("note", "length") > 1) | (full.sum().over("note", "width") > 1)
    in_chinese = (
        full & ~pl.col("tabular") & (punctuated | _next("punctuated")) & (has_twin | _next("stop"))
    )
    mid_sentence = pl.when("in_chinese").then(in_chinese).otherwise(in_english)

    heads_list = (_next("indent") > pl.col("indent")) & (_WIDTH < _MIN_WIDTH)
    return (
        (mid_sentence & ~pl.col("closed") & ~_next("label"))
        | (pl.col("unfinished") & (full | ~(_next("label") | heads_list)))
        | (pl.col("hyphenated") & _next("lower_case"))
        | _next("continues")
    )


def _leaves_a_remainder() -> pl.Expr:
    """Whether the next line is the rest of a full one, though it may look like a row or a label."""
    tabular, chinese = pl.col("tabular"), pl.col("chinese")
    answers = _next("only_answers") & ~_next("answers_header") & ~pl.col("only_answers")

    words = _next("lower_case") & pl.col("capitalised") & ~pl.col("ends_sentence")
    words &= (2 * _next("width") < _WIDTH) | ~(tabular | pl.col("label"))

    is_long = pl.when(chinese).then(_LENGTH >= _MIN_WIDTH).otherwise(_WIDTH >= _LONG_LINE)
    last_words = _next("last_words") & is_long & ~pl.col("closed")
    # Chinese is cut at any character, so two longest lines are no chance.
    is_longest = _LENGTH.max().over("note") == _LENGTH
    twin = chinese & is_long & is_longest & (is_longest.sum().over("note") > 1)
    phrase = (pl.col("cut_phrase") | last_words | twin) & ~(tabular & _next("tabular"))
    # "QT? No" looks like a label.
    phrase &= ~_next("label") | (last_words & pl.col("opens_question"))
    return answers | ((words | phrase | pl.col("cut_box")) & ~_next("item") & ~_is_filled_in())


def _most_in_note(among: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """The greatest width and length of some lines."""
    width, length = (pl.when(among).then(size).max().over("note") for size in (_WIDTH, _LENGTH))
    return width, length


def _fills(width: pl.Expr, length: pl.Expr) -> pl.Expr:
    """Whether the next word would not have fitted. Chinese is cut by columns or by characters."""
    next_word = pl.col("next_word")
    in_chinese = (_WIDTH + next_word + _CHINESE_SLACK > width) | (_LENGTH + next_word > length)
    fills = pl.when("in_chinese").then(in_chinese).otherwise(_WIDTH + 1 + next_word > width)
    return (fills & (width >= _MIN_WIDTH) & (_WIDTH <= _MAX_WIDTH)).fill_null(False)


def _most_nearby(size: pl.Expr) -> pl.Expr:
    """Of a line and those on either side in its paragraph."""
    above = pl.when(pl.col("followed").shift()).then(size.shift())
    return pl.max_horizontal(size, above, pl.when("followed").then(size.shift(-1)))


def _next(name: str) -> pl.Expr:
    return pl.col(name).shift(-1)
