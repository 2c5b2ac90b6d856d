r"""What a form says of each mention.

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> note = "Do you have diabetes? No\n[x] HTN  [ ] CKD\nSmoking status: not on file"
>>> Rules(Lexicon.shipped())(pl.Series([note]))["text", "assertion", "cue"].rows()
[('diabetes', 'absent', 'answered no'), ('HTN', 'present', None), ('CKD', 'absent', 'not ticked')]
"""

import polars as pl

from scoring.contract.vocabulary.factors import AGE_AND_SEX
from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.rules.forms import signs
from scoring.models.notes.rules.forms.boxes import box_answer
from scoring.models.notes.rules.forms.fields import field_answer
from scoring.models.notes.rules.forms.habits import tobacco_answer
from scoring.models.notes.rules.forms.legends import in_legend
from scoring.models.notes.rules.forms.numbered import numbered_answer
from scoring.models.notes.rules.forms.place import Place
from scoring.models.notes.rules.forms.tables import table_answer
from scoring.models.notes.rules.forms.wording import Answer
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import Tokens

# These are named after ranges of a measurement.
_GRADED = ["diabetes", "obesity", "hypertension", "dyslipidemia", "ckd", "sleep_apnea"]
# In characters on either side.
_GLANCE = 130


def _glance(sought: signs.Signs) -> pl.Expr:
    seen = pl.col("before").str.contains(sought.before) | pl.col("after").str.contains(sought.after)
    return seen & (pl.col("kind") != "reading")


_IS_CONDITION = ~pl.col("factor").is_in(AGE_AND_SEX)
_MAY_BE = {
    "legend": _glance(signs.LEGEND) & pl.col("factor").is_in([*_GRADED, "cvd", "atherosclerosis"]),
    "table": _glance(signs.TABLE) & _IS_CONDITION,
    "box": _glance(signs.BOX),
    "field": _glance(signs.FIELD) & _IS_CONDITION,
    "numbered": _glance(signs.NUMBERED),
}

# The cues that only mark a question or a box, which its answer then settles.
_ASKING = r"(?i)^(?:(?:do|have) you|是\W*否|有\W*无|whether|\S?[?？]|\[ ?\]|[☐□])$"
_OPTION = r"(?i)^\W*(?:no|n|never|none|denies|negative|[无無否不]|否[认認]|从不|未发现)\W*$"

_ANSWER = pl.col("answer")
_ASSERTION = pl.col("assertion")


def with_answers(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """Overrule what the context says of a span, where a form says otherwise."""
    first, last = edges(spans)
    note, start, end = tokens.note[first], tokens.plain_start[first], tokens.plain_end[last]
    # Most mentions stand in prose. A quick look at them all spares those the closer one.
    looks = spans.select(
        "factor",
        "kind",
        before=tokens.plain_excerpts(note, (start - _GLANCE).clip(0), start),
        after=tokens.plain_excerpts(note, end, end + _GLANCE),
    ).select("factor", **_MAY_BE)
    rows = looks.select(pl.any_horizontal(list(_MAY_BE))).to_series().arg_true().to_numpy()
    places = zip(note[rows].tolist(), start[rows].tolist(), end[rows].tolist(), strict=True)
    answers = [
        _answer(Place.of(tokens.plain[number], *offsets), *look)
        for (number, *offsets), look in zip(places, looks[rows].iter_rows(), strict=True)
    ]
    found = pl.Series("answer", answers, dtype=pl.String).to_frame()
    return _settled(with_columns_at(spans, pl.Series(rows), found))


def _answer(
    place: Place, factor: str, legend: bool, table: bool, box: bool, field: bool, numbered: bool
) -> Answer | None:
    """The flags say which layouts the mention may be in."""
    if factor in AGE_AND_SEX:
        return "blank" if box_answer(place) == "unticked" else None
    if legend and in_legend(place, graded=factor in _GRADED):
        return "blank"
    answer = numbered_answer(place) if numbered else None
    answer = answer or (table_answer(place, family_counts=factor == "cvd") if table else None)
    answer = answer or (box_answer(place) if box else None)
    answer = answer or (field_answer(place) if field else None)
    return answer or (tobacco_answer(place) if field and factor == "smoking" else None)


def _settled(spans: pl.DataFrame) -> pl.DataFrame:
    asked = pl.col("assertion_cue").str.contains(_ASKING).fill_null(False)
    # A list of risks or criteria states nothing until it is filled in.
    asked |= pl.col("section").eq_missing("advice") & _ANSWER.is_in(["yes", "no"])
    # An option that was passed over is no denial: "Smoking: [ ] No [x] Yes".
    passed_over = pl.col("assertion_cue").str.contains(_OPTION) & (_ANSWER != "ticked")
    said = pl.when(~asked & ~passed_over.fill_null(False)).then(_ASSERTION)
    refused = _ANSWER.is_in(["no", "unticked"])
    agreed = _ANSWER.is_in(["yes", "former", "relative", "ticked"])
    # "☐ Never smoked" and "At risk of stroke: no" state neither one thing nor the other.
    in_doubt = (pl.col("own_assertion") == "absent") | said.is_in(["hypothetical"])
    in_doubt |= (_ANSWER == "unticked") & (said == "absent")
    blank = ((_ANSWER == "blank") | (refused & in_doubt)).fill_null(False)
    return spans.with_columns(
        assertion=pl.when(blank)
        .then(pl.lit("hypothetical"))
        .when(refused)
        .then(pl.lit("absent"))
        .when(agreed)
        .then(said)
        .otherwise(_ASSERTION),
        own_assertion=pl.when(refused).then(None).otherwise("own_assertion"),
        assertion_cue=pl.when(answer="no")
        .then(pl.lit("answered no"))
        .when(answer="unticked")
        .then(pl.lit("not ticked"))
        .otherwise("assertion_cue"),
        subject=pl.when(answer="relative").then(pl.lit("relative")).otherwise("subject"),
        time=pl.when(answer="former").then(pl.lit("before")).otherwise("time"),
        blank=blank,
    )
