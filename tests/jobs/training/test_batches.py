"""A site that is read in batches gives what it gives when read whole. Patients are synthetic."""

import numpy as np
import polars as pl
import pytest
from support import hospital, whole

from scoring.contract.batches import Batches, batches_of
from scoring.contract.version import TrainingOptions
from scoring.contract.vocabulary.factors import checksum
from scoring.errors import NightroundsError
from scoring.jobs.approval.compare import compare
from scoring.jobs.training import records as reading
from scoring.models import MODELS
from scoring.models.claims import STROKE
from scoring.models.claims.cohort import sampling as claims_sampling
from scoring.models.claims.cohort.study import Study
from scoring.models.exams.cohort import sampling as exams_sampling
from scoring.models.exams.cohort.onsets import Onsets
from scoring.models.exams.cohort.training_set import TrainingSet
from scoring.models.exams.starters import Starters
from scoring.models.notes import corpus

OPTIONS = TrainingOptions()


@pytest.fixture(scope="module")
def records():
    return whole(hospital(1500, seed=5).records)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(reading, "MOST_VALUES", 1000)
    monkeypatch.setattr(reading, "FEWEST_PATIENTS", 25)


def in_two(records):
    patients = records["patients"].with_columns(batch=pl.int_range(pl.len()) % 2)

    def read(number):
        theirs = pl.col("patient_id").is_in(patients.filter(batch=number)["patient_id"].implode())
        return {
            name: rows.filter(theirs) if "patient_id" in rows else rows
            for name, rows in records.items()
        }

    return Batches(2, patients, read)


def assert_alike(examples, of_batches):
    """Every onset is kept, and fewer examples stand for as many."""
    onsets = set(examples.filter("label")["patient_id"])
    assert len(onsets) > 10
    assert set(of_batches.filter("label")["patient_id"]) == onsets
    assert of_batches.height < 0.8 * examples.height
    assert of_batches["weight"].sum() == pytest.approx(examples["weight"].sum(), rel=0.1)


def test_claims_keep_every_onset(records, monkeypatch):
    def examples(records):
        study, random = Study(records, OPTIONS), np.random.default_rng(0)
        years = study.timeline.training_years()
        drawn = study.datasets(lambda batch: {"": batch.examples(STROKE, years, 3, random)}, 365)
        assert drawn[""].matrix.values.shape[0] == drawn[""].examples.height
        return drawn[""].examples

    everyone = examples(records)
    monkeypatch.setattr(claims_sampling, "MAX_WITHOUT_OUTCOME", 500)
    sample = examples(in_two(records))
    assert_alike(everyone, sample)
    assert sample.remove("label").height == 500


def test_exams_keep_every_onset(records, monkeypatch):
    def examples(records):
        exams, _ = TrainingSet.of(records, OPTIONS, Starters(3), np.random.default_rng(0))
        found = exams.select("patient_id", label="diabetes_label", weight="diabetes_weight")
        return found.drop_nulls("label")

    # So few patients cannot tell how long the washout is, and each batch would find another.
    monkeypatch.setattr(Onsets, "washout_years", 2)
    everyone = examples(records)
    monkeypatch.setattr(exams_sampling, "MAX_PATIENTS", 400)
    assert_alike(everyone, examples(in_two(records)))


def test_notes_keep_every_correction(records, monkeypatch):
    monkeypatch.setattr(corpus, "MAX_LABELLED_NOTES", 40)
    some = records["notes"].gather_every(100)
    corrections = some.select(
        "note_id", "patient_id", checksum=pl.Series(map(checksum, some["text"])), spans=pl.lit("[]")
    )
    batches = in_two(records | {"corrections": corrections})
    found = corpus.Corpus.of(batches, OPTIONS, np.random.default_rng(0))
    assert found.labelled.height == 40
    assert set(found.corrected["note_id"]) == set(some["note_id"])
    assert found.notes.height <= 80 + some.height


@pytest.mark.parametrize("fixture", ["scored", "site"])
def test_the_batches_hold_each_record_once(request, fixture):
    database = request.getfixturevalue(fixture)
    arguments = database.connection, database.settings, MODELS["claims"]
    everything = reading.read_training_records(*arguments)
    request.getfixturevalue("small_batches")
    batches = reading.read_training_records(*arguments)

    first, second = batches_of(batches)
    for name in ("claims", "visits", "conditions"):
        together = pl.concat([first[name], second[name]])
        assert sorted(map(str, together.rows())) == sorted(map(str, everything[name].rows()))
    assert batches.patients["rows"].sum() == MODELS["claims"].record_days(everything).height


def test_a_reload_between_batches_stops_the_reading(trained, small_batches):
    batches = batches_of(
        reading.read_training_records(trained.connection, trained.settings, MODELS["claims"])
    )
    next(batches)
    trained.rows("TRUNCATE ehr.claims")
    with pytest.raises(NightroundsError, match="claims changed while it was being read"):
        next(batches)


def test_compare_counts_the_patients_of_every_batch(scored, small_batches):
    compare(scored.connection, scored.settings, "claims-1", "claims-1")
    moves = scored.value("SELECT found -> 'stroke' -> 'categories' FROM nightrounds.comparisons")
    assert [(old, patients) for old, _, patients in moves] == scored.rows(
        "SELECT category, count(*) FROM nightrounds.scores "
        "WHERE outcome = 'stroke' AND category IS NOT NULL GROUP BY 1 ORDER BY 1"
    )
