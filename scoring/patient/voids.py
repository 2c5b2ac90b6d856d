"""A void cancels the claim line that it mirrors.

A payer takes a line back in one of two ways. It may mark the line itself `reversed`. Or it may
send a void: a second, reversed line with the opposite amount.

    claim  paid_amount  status    diagnosis_codes
    a             9000  paid      I63.9             cancelled by the next line
    a            -9000  reversed  I63.9             the void
    b             9000  paid      G45.9             the corrected bill, which stands
"""

import polars as pl

from scoring.contract.frames import Records

_REVERSED = pl.col("status").eq_missing("reversed")
_AMOUNT, _CENTS = pl.col("paid_amount"), pl.col("cents")
# What a void may share with its original, beside the patient and the amount. The surest is first.
_MATCHES = (
    ("claim_id", "start_date", "codes"),
    ("claim_id", "codes"),
    ("start_date", "codes"),
    ("claim_id",),
)


def with_voids_cancelled(records: Records) -> Records:
    """For a caller that reads the claims several times, so that voids are matched only once."""
    return {**records, "claims": cancel_voids(records["claims"])}


def cancel_voids(claims: pl.DataFrame) -> pl.DataFrame:
    """The same lines, with each void's original reversed too. Doing it again changes nothing."""
    voids = claims.select(pl.col("patient_id").filter(_REVERSED & (_AMOUNT < 0))).to_series()
    if voids.is_empty():
        return claims
    theirs = claims.with_row_index("place").filter(pl.col("patient_id").is_in(voids.implode()))
    cancelled = pl.int_range(pl.len()).is_in(_originals(theirs).cast(pl.Int64).implode())
    return claims.with_columns(
        status=pl.when(cancelled).then(pl.lit("reversed")).otherwise("status"),
        # A void that kept its amount could go on to cancel the corrected bill.
        paid_amount=pl.when(~_REVERSED).then(_AMOUNT),
    )


def _originals(lines: pl.DataFrame) -> pl.Series:
    """The `place` of each line that a void cancels."""
    lines = lines.with_columns(cents=(_AMOUNT * 100).round(), codes=_codes_in_one_spelling(lines))
    # Of several equal lines, the void takes one that is reversed already, or else a paid one.
    # The other columns come next, so that the order of the rows decides nothing.
    others = [name for name in ("end_date", "setting") if name in lines]
    lines = lines.sort(
        ~_REVERSED, pl.col("status") != "paid", "claim_id", "start_date", "codes", *others
    )
    voids = lines.filter(_REVERSED, _CENTS < 0).with_columns(-_CENTS)
    unmatched = lines.filter(_CENTS > 0)
    cancelled = []
    for shared in _MATCHES:
        keys = ["patient_id", "cents", *shared]
        # One void cancels one line, so equal lines pair off in turn.
        turn = pl.int_range(pl.len()).over(keys)
        pairs = unmatched.select("place", *keys, turn=turn).join(
            voids.select(*keys, void="place", turn=turn), on=[*keys, "turn"]
        )
        cancelled.append(pairs["place"])
        unmatched = unmatched.remove(pl.col("place").is_in(pairs["place"].implode()))
        voids = voids.remove(pl.col("place").is_in(pairs["void"].implode()))

    # One void may also take back the total of a claim with several lines.
    claim = ["patient_id", "claim_id", "cents"]
    totals = unmatched.group_by("patient_id", "claim_id").agg(_CENTS.sum())
    whole = totals.join(voids, on=claim, how="semi")
    cancelled.append(lines.join(whole, on=["patient_id", "claim_id"], how="semi")["place"])
    return pl.concat(cancelled)


def _codes_in_one_spelling(lines: pl.DataFrame) -> pl.Expr:
    lists = [name for name in ("diagnosis_codes", "drug_codes") if name in lines]
    spelled = pl.element().str.replace_all(".", "", literal=True).str.to_uppercase()
    texts = pl.col(lists).list.eval(spelled).list.sort().list.join(" ").fill_null("")
    return pl.concat_str(texts, separator="|")
