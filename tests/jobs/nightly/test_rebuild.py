"""Whatever happens to the sources, the views equal a rebuild from nothing."""

import psycopg
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from nights import assert_everyone_is_accounted_for, assert_same, rebuilt, views

from scoring.db import registry
from scoring.jobs.training.versions import activate, retire
from scoring.models import MODELS

PATIENTS = st.sampled_from(["p", "new", "demo-0000001", "demo-0000002", "demo-0000003"])
TABLES = st.sampled_from(["patients", "visits", "notes", "claims"])
NAMES = st.sampled_from(list(MODELS))
INSERTS = {
    "patients": "(patient_id, birth_date) VALUES ('{patient}', '1950-01-01')",
    "visits": "(visit_id, patient_id, visit_date, systolic_bp, bmi) "
    "VALUES ('{n}', '{patient}', '2025-01-01'::date + {n}, 120 + {n}, 30)",
    "notes": "(note_id, patient_id, note_date, text) "
    "VALUES ('{n}', '{patient}', '2025-01-01'::date + {n}, 'Had a stroke. Smoker. Has CKD.')",
    "claims": "(claim_id, patient_id, start_date, diagnosis_codes) "
    "VALUES ('{n}', '{patient}', '2025-01-01'::date + {n}, '{{I48.0, E11.9}}')",
}
EDITS = {
    "patients": "death_date = CASE WHEN death_date IS NULL THEN date '2025-06-01' END",
    "visits": "systolic_bp = systolic_bp + 9",
    "notes": "text = 'Denies diabetes. ' || left(text, 60)",
    "claims": "status = CASE status WHEN 'paid' THEN 'reversed' ELSE 'paid' END",
}


class Nights(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        self.lease, self.late = template.copy(), None
        self.database = self.lease.__enter__()
        self.database.configure(batch_megabytes=0.05)

    def change(self, statement):
        """It joins the open transaction, if there is one, since it could wait for its locks."""
        (self.late.execute if self.late else self.database.rows)(statement)

    @rule(table=TABLES, patient=PATIENTS, n=st.integers(0, 40))
    def insert(self, table, patient, n):
        row = INSERTS[table].format(patient=patient, n=n)
        self.change(f"INSERT INTO ehr.{table} {row} ON CONFLICT DO NOTHING")

    @rule(table=TABLES, patient=PATIENTS)
    def edit(self, table, patient):
        self.change(f"UPDATE ehr.{table} SET {EDITS[table]} WHERE patient_id = '{patient}'")

    @rule(table=TABLES, patient=PATIENTS)
    def delete(self, table, patient):
        self.change(f"DELETE FROM ehr.{table} WHERE patient_id = '{patient}'")

    @rule(old=PATIENTS, new=PATIENTS)
    def merge(self, old, new):
        for table in ("visits", "notes", "claims"):
            self.change(f"UPDATE ehr.{table} SET patient_id = '{new}' WHERE patient_id = '{old}'")
        self.change(f"DELETE FROM ehr.patients WHERE patient_id = '{old}'")

    @rule(table=TABLES, patient=PATIENTS)
    def begin_a_late_commit(self, table, patient):
        self.late = self.late or psycopg.connect(self.database.url)
        self.edit(table, patient)
        self.database.run(accept_loss=True)

    @rule()
    def commit(self):
        if self.late:
            self.late.commit()
            self.late.close()
            self.late = None

    @rule(table=TABLES, patient=PATIENTS)
    def reload(self, table, patient):
        self.commit()
        self.change(
            f"CREATE TEMP TABLE copy AS TABLE ehr.{table}; TRUNCATE ehr.{table}; "
            f"INSERT INTO ehr.{table} SELECT * FROM copy WHERE patient_id <> '{patient}' "
            "ORDER BY md5(copy::text)"
        )

    @rule(table=st.sampled_from(["visits", "notes", "claims"]), patient=PATIENTS)
    def swap(self, table, patient):
        self.commit()
        self.change(
            f"CREATE TABLE ehr.fresh (LIKE ehr.{table} INCLUDING ALL); "
            f"INSERT INTO ehr.fresh TABLE ehr.{table}; "
            f"UPDATE ehr.fresh SET {EDITS[table]} WHERE patient_id = '{patient}'; "
            f"DROP TABLE ehr.{table}; ALTER TABLE ehr.fresh RENAME TO {table}"
        )

    @rule(name=NAMES, number=st.integers(1, 2), withdrawing=st.booleans())
    def change_the_model(self, name, number, withdrawing):
        (retire if withdrawing else activate)(self.database.connection, f"{name}-{number}")

    @rule(name=NAMES)
    def run_one_model(self, name):
        with self.database.connection.begin():
            active = registry.active(self.database.connection, MODELS[name])
        if active:
            self.database.run(name, accept_loss=True)

    @rule()
    def run_and_compare(self):
        self.commit()
        assert_everyone_is_accounted_for(self.database)
        self.database.run(accept_loss=True)
        assert_everyone_is_accounted_for(self.database)
        with self.database.copy() as copy:
            assert_same(views(self.database), rebuilt(copy))

    def teardown(self):
        try:
            self.run_and_compare()
        finally:
            self.lease.__exit__(None, None, None)


def test_the_views_always_equal_a_rebuild(scored, other_version):
    for name in MODELS:
        other_version(scored, name)
    limits = settings(max_examples=6, stateful_step_count=20)
    run_state_machine_as_test(lambda: Nights(scored), settings=limits)
