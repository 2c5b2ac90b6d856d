"""Features of a patient's claims up to an index date. Training and scoring share this."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack, vstack

from scoring.contract.sources import CLAIMS
from scoring.evaluation.logistic import Array
from scoring.models.claims.features.concepts import Coded
from scoring.patient.diagnoses import standing

LOOK_BACK_DAYS = 1096
USE_WINDOWS = (91, 365, LOOK_BACK_DAYS)
CODE_WINDOWS = (365, LOOK_BACK_DAYS)
SETTINGS = CLAIMS["setting"].choices
STATISTICS = ("claims", "cost", "mean cost", "spread of cost", "typical cost")
_KINDS = {"diagnosis": "diagnoses", "drug": "drugs"}

# A claim is known once it has ended: a stay gives nothing to an index date in its midst.
ENDED = pl.max_horizontal("start_date", "end_date")


def claim_lines(claims: pl.DataFrame) -> pl.DataFrame:
    return standing(claims).with_columns(ended=ENDED, setting=pl.col("setting").fill_null("other"))


def feature_name(about: str, statistic: str, window: int) -> str:
    return f"{about}|{statistic}|{window}"


@dataclass(frozen=True)
class Features:
    """A row per example. Values are plain counts, amounts and years."""

    names: list[str]
    matrix: csr_array

    def select(self, names: list[str]) -> csr_array:
        """These columns. One that nobody here has is all zeros."""
        place = {name: at for at, name in enumerate(self.names)}
        pairs = [(place[name], at) for at, name in enumerate(names) if name in place]
        places = tuple(np.array(pairs, dtype=np.int32).reshape(-1, 2).T)
        picks = csr_array((np.ones(len(pairs), np.float32), places), (len(self.names), len(names)))
        return self.matrix @ picks

    @classmethod
    def stacked(cls, parts: list[Self]) -> Self:
        names = sorted({name for part in parts for name in part.names})
        return cls(names, vstack([part.select(names) for part in parts], format="csr"))


def features_of(
    examples: pl.DataFrame, lines: pl.DataFrame, coded: Coded, look_back_days: int, inpatient: bool
) -> Features:
    """`examples` has patient_id, index_date, age and sex. `lines` are numbered as in `coded`."""
    # Whole cents add up alike in any order, so a payment and its refund come to exactly nothing.
    amount = pl.col("paid_amount")
    counted = (pl.col("status") != "denied") & (amount.abs() < 1e12)
    days = (pl.col("index_date") - pl.col("ended")).dt.total_days()
    seen = (
        lines.filter(inpatient | (pl.col("setting") != "inpatient"))
        .select(
            "line",
            "patient_id",
            "ended",
            claim=pl.col("line").min().over("claim_id"),
            setting=pl.col("setting").cast(pl.Enum(SETTINGS)).to_physical(),
            cents=(pl.when(counted).then(amount).otherwise(0) * 100).round().cast(pl.Int64),
        )
        .join(examples["patient_id", "index_date"].with_row_index("row"), on="patient_id")
        .select("row", "line", "claim", "setting", "cents", days=days)
        .filter(pl.col("days").is_between(0, look_back_days, closed="left"))
    )
    parts = (_person(examples), _use(seen, examples.height), _codes(seen, coded, examples.height))
    matrix = hstack([part.matrix for part in parts], format="csr", dtype=np.float32)
    return Features([name for part in parts for name in part.names], matrix)


def _person(examples: pl.DataFrame) -> Features:
    male = pl.col("sex").replace_strict({"male": 1.0, "female": 0.0}, default=0.5)
    values = examples.select(pl.col("age").fill_null(0), male).to_numpy()
    return Features(["age", "sex"], csr_array(values))


def _use(seen: pl.DataFrame, rows: int) -> Features:
    claims = seen.group_by("row", "claim", "setting").agg(
        pl.col("days").min(), pl.col("cents").sum()
    )
    cell = claims["row"].to_numpy().astype(np.int64) * len(SETTINGS) + claims["setting"].to_numpy()
    cents, names, columns = claims["cents"].to_numpy().astype(float), [], []

    def total(values: Array, within: Array) -> Array:
        sums = np.bincount(cell, values * within, rows * len(SETTINGS)).reshape(rows, len(SETTINGS))
        return np.column_stack([sums, sums.sum(1)])

    for window in USE_WINDOWS:
        within = (claims["days"] < window).to_numpy()
        count, cost, squares = (total(values, within) for values in (cents**0, cents, cents**2))
        mean = cost / count.clip(1)
        spread = np.sqrt(((squares - cost * mean) / (count - 1).clip(1)).clip(0)).round()
        # The geometric mean of what was paid, which one costly claim does not sway.
        paid = within & (cents > 0)
        typical = np.expm1(total(np.log1p(cents.clip(0)), paid) / total(cents**0, paid).clip(1))
        columns += [count, *(a / 100 for a in (cost.clip(0), mean.clip(0), spread, typical))]
        names += [feature_name(s, name, window) for name in STATISTICS for s in (*SETTINGS, "all")]
    return Features(names, csr_array(np.hstack(columns, dtype=np.float32)))


def _codes(seen: pl.DataFrame, coded: Coded, rows: int) -> Features:
    """How many claims have each concept."""
    number = pl.col("concept").cast(pl.Enum(coded.concepts)).to_physical().cast(pl.Int32)
    found = (
        seen.join(coded.lines_with(pl.lit(True), number), on="line")
        .group_by("row", "claim", "concept")
        .agg(pl.col("days").min())
    )
    blocks = []
    for window in CODE_WINDOWS:
        within = found.filter(pl.col("days") < window)
        places = within["row"].to_numpy(), within["concept"].to_numpy()
        blocks.append(
            csr_array((np.ones(within.height, np.float32), places), (rows, len(coded.concepts)))
        )
    names = [feature_name(c, "claims", window) for window in CODE_WINDOWS for c in coded.concepts]
    for kind, plural in _KINDS.items():
        of_kind = coded.concepts.str.starts_with(f"{kind} ").to_numpy().astype(np.float32)
        blocks += [
            csr_array(((block > 0) @ of_kind)[:, None]) for block in blocks[: len(CODE_WINDOWS)]
        ]
        names += [feature_name("all", plural, window) for window in CODE_WINDOWS]
    return Features(names, hstack(blocks, format="csr"))


def monitored(features: Features) -> pl.DataFrame:
    """The inputs whose spread each run compares with training."""
    names = {"age": "age"} | {
        f"{statistic} in the last year": feature_name("all", statistic, 365)
        for statistic in ("claims", "cost", *_KINDS.values())
    }
    return pl.DataFrame(features.select(list(names.values())).toarray(), list(names), orient="row")
