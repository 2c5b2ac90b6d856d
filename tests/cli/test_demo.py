import polars as pl
import pytest
from support import TODAY, command, hospital, refusal

from scoring.demo.hospital import PATIENTS_PER_PART, generate
from scoring.demo.people import true_risk
from scoring.errors import NightroundsError
from scoring.jobs.demo import add_records, load_hospital


def test_the_demo_from_nothing(tmp_path):
    home = tmp_path / "new home"
    try:
        done = command("demo", NIGHTROUNDS_HOME=home)
        query = "SELECT DISTINCT outcome, model_version FROM reporting.current_risk ORDER BY 1"
        versions = command("sql", query, "--csv", NIGHTROUNDS_HOME=home).stdout
    finally:
        command("db", "stop", NIGHTROUNDS_HOME=home)

    assert done.returncode == 0, done.stderr
    assert versions.split()[1:] == [
        "cvd,notes-1-synthetic",
        "diabetes,exams-1-synthetic",
        "hypertension,exams-1-synthetic",
        "stroke,claims-1-synthetic",
    ]
    lines = [line.replace(",", "").split() for line in done.stdout.splitlines()]
    first, second = (line[2:5] for line in lines if line[1:2] == ["claims-1-synthetic"])
    assert int(first[0]) + int(first[1]) == 5000
    assert 0 < int(second[0]) < 100
    assert "高血压" in done.stdout
    assert "What to try next" in done.stdout


def test_the_demo_refuses_real_records(empty):
    empty.rows("INSERT INTO ehr.coverage VALUES ('demo-1', '2020-01-01')")
    assert "NIGHTROUNDS_HOME at a new folder" in refusal(empty.command("demo"))
    assert empty.value("SELECT count(*) FROM ehr.coverage") == 1


def test_a_demo_is_replaced_unless_real_records_were_put_beside_it(empty):
    load_hospital(empty.connection, 30, 0, TODAY)
    load_hospital(empty.connection, 20, 0, TODAY)
    assert empty.value("SELECT count(*) FROM ehr.patients") == 20

    empty.rows("INSERT INTO ehr.patients VALUES ('real')")
    with pytest.raises(NightroundsError, match="holds real records"):
        load_hospital(empty.connection, 20, 0, TODAY)


def test_real_records_are_not_imported_into_a_demo(empty, tmp_path):
    load_hospital(empty.connection, 5, 0, TODAY)
    (tmp_path / "patients.csv").write_text("patient_id\nreal\n")
    with pytest.raises(NightroundsError, match="To start a clean one, point NIGHTROUNDS_HOME"):
        empty.load(tmp_path)


def test_the_last_day_is_held_back_and_then_added(empty):
    loaded, last_day = load_hospital(empty.connection, 2000, 0, TODAY)
    count = "SELECT count(*) FROM ehr.claims WHERE end_date >= %s"
    assert empty.value(count, TODAY) == 0
    added = add_records(empty.connection, last_day)
    assert empty.value(count, TODAY) == added["claims"] > 0
    assert loaded + added == {t: f.height for t, f in hospital(2000, seed=0).records.items()}


def test_the_seed_decides_the_hospital():
    first, again, other = (hospital(200, seed).records for seed in (1, 1, 2))
    assert all(first[table].equals(again[table]) for table in first)
    assert not any(first[table].equals(other[table]) for table in first)


def test_a_large_hospital_comes_in_parts():
    first, second = generate(PATIENTS_PER_PART + 1, 0, TODAY)
    assert first.people.height == PATIENTS_PER_PART
    assert second.people["patient_id"].item() not in first.people["patient_id"]


@pytest.mark.parametrize("outcome", ["hypertension", "diabetes", "stroke"])
def test_the_true_risks_are_true(outcome):
    start, onset = pl.col("joined_on"), pl.col(f"{outcome}_on")
    end = start.dt.offset_by("3y")
    happened = onset <= (pl.min_horizontal(end, "death_on") if outcome == "stroke" else end)
    well = hospital(PATIENTS_PER_PART, seed=5).people.filter(onset > start)
    observed, expected = well.select(happened.sum(), true_risk(outcome, start, 3).sum()).row(0)
    assert abs(observed - expected) < 3 * expected**0.5


def test_the_hospital_has_the_ordinary_mess():
    records = hospital(1000, seed=0).records
    claims, visits = records["claims"], records["visits"]
    assert records["patients"]["death_date"].count() > 0
    assert records["coverage"]["patient_id"].is_duplicated().any()
    assert visits["patient_id"].is_unique().any()
    assert visits["glucose_mg_dl"].has_nulls()
    assert set(claims["status"]) == {"paid", "denied", "reversed"}
    assert {*claims["diagnosis_system"], *claims["drug_system"]} == {
        "icd9cm",
        "icd10cm",
        "atc",
        None,
    }
    assert all(records["notes"]["text"].str.contains(word).any() for word in ("Denies", "否认"))
    dated = claims.join(records["patients"], on="patient_id")
    assert dated.filter(pl.col("end_date") > pl.col("death_date")).is_empty()
