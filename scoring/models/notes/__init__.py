"""Risk factors in EMR notes, and whether a note shows cardiovascular disease, after RFAB.

A note goes through these in order, and `scorer` is where they meet:

    text/          tokens and sentences
    rules/         the lexicon's terms, and what the words around them say
    tagger/        a BiLSTM-CRF that decides which spans are mentions
    corrections/   what reviewers have taught
    detector/      the probability of cardiovascular disease, from the text and its mentions

The first four make up the `extractor`. Under `--method paper`, the networks of paper/ take the
place of the tagger and the detector. `train` fits it all to a `corpus`, and
`evaluation/` compares it with baselines.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from scoring.contract.details import Detail
from scoring.contract.inputs import DATED_DIAGNOSES, Input
from scoring.contract.model import Model
from scoring.contract.outcomes import Outcome
from scoring.contract.sources import CORRECTIONS, COVERAGE, NOTES
from scoring.contract.vocabulary.code_sets import CodeSets
from scoring.models.notes.reading_code import checksum_of_rules

if TYPE_CHECKING:
    import polars as pl

    from scoring.contract.evidence import Table
    from scoring.contract.frames import Records
    from scoring.contract.model import Census, Scorer
    from scoring.contract.progress import Progress
    from scoring.contract.version import Artifact, EvaluationOptions, TrainingOptions

CVD = Outcome(
    name="cvd",
    title="Cardiovascular disease",
    wording="cardiovascular disease",
    codes=CodeSets().cvd,
    cut_points=(0.2, 0.8),
    labels=("unlikely", "uncertain", "likely"),
    forecast=False,
)


class NotesModel(Model):
    name = "notes"
    outcomes = (CVD,)
    subjects = NOTES
    learns_from = (NOTES,)
    inputs = (
        Input(
            NOTES, ("note_id", "patient_id", "note_date", "text"), code_checksum=checksum_of_rules()
        ),
    )
    training_inputs = (
        Input(NOTES, ("cvd",)),
        Input(CORRECTIONS, CORRECTIONS.names),
        *DATED_DIAGNOSES,
        Input(COVERAGE, COVERAGE.names),
    )
    details = (Detail("mentions"), Detail("passages", explains=CVD.name))
    format = 3
    older_formats = (2,)
    about: ClassVar = {
        "purpose": "To list the cardiovascular risk factors that notes state, and to find the "
        "notes that show cardiovascular disease.",
        "population": "Patients with notes in English or Chinese.",
        "exclusions": "Empty notes, and notes of over a million characters.",
        "inputs": "The note's text alone, with any age and sex that it states. Race and clinic are "
        "not inputs.",
        "outcome": "That a note shows present or past cardiovascular disease. It is no forecast. "
        "A note with no label of its own takes one from claims for {cvd}.",
        "limits": "It reads what is written, true or not, and can miss unusual wording.",
    }

    def train(self, records: Records, options: TrainingOptions) -> Artifact:
        from scoring.models.notes.train import train

        return train(records, options)

    def scorer_class(self) -> Callable[[Artifact, str], Scorer]:
        from scoring.models.notes import scorer

        return scorer.Scorer

    def upgrade(self, artifact: Artifact, stored_format: int) -> Artifact:
        if stored_format == self.format:
            return artifact
        state = dict(artifact.state)
        if "taught_words" not in state:
            raise ValueError("A version of format 2 lists its taught words")
        state["taught"] = {"words": state.pop("taught_words")}
        return replace(artifact, state=state)

    def census(self, records: Records, options: TrainingOptions) -> dict[str, Census]:
        from scoring.models.notes.outcomes import census

        return census(records, options)

    def outcomes_of(
        self, records: Records, options: TrainingOptions, scores: pl.DataFrame
    ) -> pl.DataFrame:
        from scoring.models.notes.outcomes import outcomes_of

        return outcomes_of(records, options, scores)

    def evaluate(
        self,
        records: Records,
        options: TrainingOptions,
        wanted: EvaluationOptions,
        progress: Progress,
    ) -> list[Table]:
        from scoring.models.notes.evaluation import evaluate

        return evaluate(records, options, wanted, progress)


MODEL = NotesModel()
