"""Features of a patient's claims up to an index date. Training and scoring share this."""

import polars as pl
from scipy.sparse import csr_array

from scoring.models.diagnoses import ICD9, ICD10, codes_of, standing

LOOK_BACK_DAYS = 1096
USE_WINDOWS = (91, 365, LOOK_BACK_DAYS)
CODE_WINDOWS = (365, LOOK_BACK_DAYS)

# A claim is known once it has ended: a stay gives nothing to an index date in its midst.
ENDED = pl.max_horizontal("start_date", "end_date")


def claim_lines(claims: pl.DataFrame) -> pl.DataFrame:
    return standing(claims).with_columns(ended=ENDED, setting=pl.col("setting").fill_null("other"))


def concepts_of(lines: pl.DataFrame, icd9: dict[str, str]) -> pl.DataFrame:
    """Each claim's diagnosis categories and drug classes, with their `system`."""
    keep = ("patient_id", "claim_id", "ended")
    code, system = pl.col("code"), pl.col("system")
    category = code.str.head(3)
    converted = pl.coalesce(c.replace_strict(icd9, default=None) for c in (code, category))
    diagnoses = codes_of(lines, "diagnosis", *keep).select(
        *keep,
        system=pl.when(system.is_in([ICD9, ICD10])).then(pl.lit("icd")).otherwise(system),
        concept=pl.when(system == ICD10)
        .then("diagnosis " + category)
        .when(system == ICD9)
        .then(pl.coalesce("diagnosis " + converted, pl.format("diagnosis {} {}", system, category)))
        .otherwise(pl.format("diagnosis {} {}", system, code)),
    )
    drug = pl.when(system == "atc").then(code.str.head(5)).otherwise(code)
    drugs = codes_of(lines, "drug", *keep).select(
        *keep, "system", concept=pl.format("drug {} {}", system, drug)
    )
    return pl.concat([diagnoses, drugs]).unique()


def features_of(
    examples: pl.DataFrame, lines: pl.DataFrame, concepts: pl.DataFrame
) -> pl.DataFrame:
    """`row`, `feature` and `value`, where the value is not zero.

    `examples` has patient_id, index_date, age and sex, and `row` is the position in it.
    """
    numbered = examples.with_row_index("row")
    days = pl.col("days")

    def looking_back(records: pl.DataFrame) -> pl.DataFrame:
        return (
            records.join(numbered.select("row", "patient_id", "index_date"), on="patient_id")
            .with_columns(days=(pl.col("index_date") - pl.col("ended")).dt.total_days())
            .filter(days.is_between(0, LOOK_BACK_DAYS, closed="left"))
        )

    # Whole cents add up alike in any order, so a payment and its refund come to exactly nothing.
    amount = pl.col("paid_amount")
    counted = (pl.col("status") != "denied") & (amount.abs() < 1e12)
    cents = (pl.when(counted).then(amount).otherwise(0) * 100).round().cast(pl.Int64)
    claims = (
        looking_back(lines.select("patient_id", "claim_id", "setting", "ended", cents=cents))
        .group_by("row", "claim_id", "setting")
        .agg(days.min(), pl.col("cents").sum())
    )
    coded = looking_back(concepts).group_by("row", "claim_id", "concept").agg(days.min())
    parts = [
        *(_use(claims.filter(days < window), window) for window in USE_WINDOWS),
        *(_codes(coded.filter(days < window), window) for window in CODE_WINDOWS),
        _demographics(numbered),
    ]
    return pl.concat(part.cast({"value": pl.Float32}) for part in parts).filter(
        pl.col("value") != 0
    )


def _use(claims: pl.DataFrame, window: int) -> pl.DataFrame:
    cents = pl.col("cents")
    return (
        pl.concat([claims, claims.with_columns(setting=pl.lit("all"))])
        .group_by("row", "setting")
        .agg(
            claims=pl.len().cast(pl.Float64),
            cost=cents.sum() / 100,
            mean=cents.sum() / pl.len() / 100,
            spread=cents.std().round(3) / 100,
        )
        .unpivot(index=["row", "setting"])
        .select(
            "row",
            feature=pl.format(f"{{}} {{}}, {window} days", "setting", "variable"),
            # Logarithms, or one costly stay would press everyone else against zero.
            value=pl.col("value").clip(0).log1p(),
        )
    )


def _codes(coded: pl.DataFrame, window: int) -> pl.DataFrame:
    counts = coded.group_by("row", "concept").len()
    feature = pl.col("concept") + f", {window} days"
    return counts.select("row", feature=feature, value=pl.col("len").log1p())


def _demographics(examples: pl.DataFrame) -> pl.DataFrame:
    male = pl.col("sex").replace_strict({"male": 1.0, "female": 0.0}, default=0.5)
    return examples.select("row", "age", male=male).unpivot(index="row", variable_name="feature")


def as_matrix(features: pl.DataFrame, rows: int, names: list[str]) -> csr_array:
    column = pl.col("feature").cast(pl.Enum(names), strict=False).to_physical()
    cells = features.with_columns(column=column).drop_nulls("column")
    places = cells["row"].to_numpy(), cells["column"].to_numpy()
    return csr_array((cells["value"].to_numpy(), places), shape=(rows, len(names)))
