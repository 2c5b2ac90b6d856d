import pytest
from support import TODAY, hospital

from scoring.errors import NightroundsError
from scoring.jobs.demo import add_records, load_hospital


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
