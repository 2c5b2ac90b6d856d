"""The parts of some patients' records that the model reads."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from scoring.contract.frames import Records
from scoring.models.claims.features.concepts import Maps
from scoring.models.claims.features.lines import ENDED, CodedLines, entries_of
from scoring.models.claims.features.readings import NO_EXAMS, days_measured, exams_of
from scoring.patient.diagnoses import STANDS
from scoring.patient.voids import cancel_voids


@dataclass(frozen=True)
class Histories:
    # A reversed line has no `ended`. Taking those out would copy all the rest.
    claims: pl.DataFrame
    # From `entries_of` and `exams_of`.
    entries: pl.DataFrame
    exams: pl.DataFrame

    @classmethod
    def of(cls, records: Records, whole_record: bool) -> Self:
        """Without `whole_record`, the claims alone."""
        claims = cancel_voids(records["claims"]).with_columns(ended=pl.when(STANDS).then(ENDED))
        if whole_record:
            return cls(claims, entries_of(records), exams_of(records))
        return cls(
            claims, entries_of({name: rows.clear() for name, rows in records.items()}), NO_EXAMS
        )

    def days(self, measurements: list[str]) -> pl.DataFrame:
        """The `patient_id` and `day` of each claim, list entry and reading of these kinds."""
        dated = (rows.select("patient_id", day="ended") for rows in (self.claims, self.entries))
        return pl.concat([*dated, days_measured(self.exams, measurements)])

    def before(self, examples: pl.DataFrame) -> "Histories":
        """Of these patients, up to the last of their index dates."""
        theirs = pl.col("patient_id").is_in(examples["patient_id"].implode())
        has_ended = pl.col("ended") <= examples["index_date"].max()
        return Histories(
            self.claims.filter(has_ended, theirs),
            self.entries.filter(has_ended, theirs),
            self.exams.filter(theirs),
        )

    def coded(self, maps: Maps) -> CodedLines:
        return CodedLines(self.claims, maps, self.entries)
