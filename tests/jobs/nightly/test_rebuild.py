"""Whatever happens to the sources, the views equal a rebuild from nothing."""

import json
from contextlib import suppress
from dataclasses import replace

import psycopg
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from nights import assert_everyone_is_accounted_for, assert_same, reasons, rebuilt, views

from scoring.db import registry
from scoring.errors import NightroundsError
from scoring.jobs.training.versions import activate, retire, shadow, stop_shadow
from scoring.models import MODELS

PATIENTS = st.sampled_from(["p", "new", "demo-0000001", "demo-0000002", "demo-0000003"])
RECORDS = ["visits", "notes", "claims", "conditions", "medications", "observations"]
TABLES = st.sampled_from(["patients", "coverage", *RECORDS])
NAMES = st.sampled_from(list(MODELS))
INSERTS = {
    "patients": "(patient_id, birth_date) VALUES ('{patient}', '1950-01-01')",
    "visits": "(visit_id, patient_id, visit_date, systolic_bp, bmi) "
    "VALUES ('{n}', '{patient}', '2025-01-01'::date + {n}, 120 + {n}, 30)",
    "notes": "(note_id, patient_id, note_date, text) "
    "VALUES ('{n}', '{patient}', '2025-01-01'::date + {n}, 'Had a stroke. Smoker. Has diabetes.')",
    "claims": "(claim_id, patient_id, start_date, diagnosis_codes) "
    "VALUES ('{n}', '{patient}', '2025-01-01'::date + {n}, '{{I48.0, E11.9}}')",
    "coverage": "VALUES ('{patient}', '2010-01-01', '2025-01-01'::date + {n})",
    "conditions": "(condition_id, patient_id, condition_date, code) "
    "VALUES ('{n}', '{patient}', '2025-01-01'::date + {n}, (ARRAY['I10', 'Z51.5'])[1 + {n} % 2])",
    "medications": "(medication_id, patient_id, start_date, name) "
    "VALUES ('{n}', '{patient}', '2025-01-01'::date + {n}, 'insulin glargine')",
    "observations": "(observation_id, patient_id, observation_date, code, value, unit) "
    "VALUES ('{n}', '{patient}', current_date - {n}, '4548-4', 6 + {n} / 10, '%')",
}
EDITS = {
    "patients": "death_date = CASE WHEN death_date IS NULL THEN date '2025-06-01' END",
    "visits": "systolic_bp = systolic_bp + 9",
    "notes": "text = CASE WHEN text LIKE 'Denies%' THEN 'Had a stroke. Has hypertension.' "
    "ELSE 'Denies diabetes. ' || left(text, 60) END",
    "claims": "status = CASE status WHEN 'paid' THEN 'reversed' ELSE 'paid' END",
    "coverage": "end_date = CASE WHEN end_date IS NULL THEN date '2025-06-01' END",
    "conditions": "status = CASE status WHEN 'active' THEN 'refuted' ELSE 'active' END",
    "medications": "name = CASE name WHEN 'glipizide' THEN 'aspirin' ELSE 'glipizide' END",
    "observations": "setting = CASE WHEN setting IS NULL THEN 'inpatient' END",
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
        for table in RECORDS:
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

    @rule(table=st.sampled_from(RECORDS), patient=PATIENTS)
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

    @rule(maps_to=st.sampled_from(["718-7", "4548-4"]))
    def map_a_code(self, maps_to):
        self.change(
            "DELETE FROM ehr.observation_map; "
            f"INSERT INTO ehr.observation_map VALUES ('4548-4', 'any', '{maps_to}')"
        )

    @rule(suspected_by=st.sampled_from([["code"], ["code", "note"]]))
    def change_the_rule(self, suspected_by):
        self.database.configure(condition_rule={"suspected_by": suspected_by})

    @rule(name=NAMES, number=st.integers(1, 2), stopping=st.booleans())
    def change_a_trial(self, name, number, stopping):
        # It may be the active version, or on no trial.
        with suppress(NightroundsError):
            (stop_shadow if stopping else shadow)(self.database.connection, f"{name}-{number}")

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
            copy.configure(condition_rule=self.database.settings.condition_rule)
            # The live views are rebuilt with no shadow, which comes back only afterwards.
            copy.rows(
                "CREATE TABLE trials AS TABLE nightrounds.shadows; "
                "TRUNCATE nightrounds.shadows, nightrounds.shadow_scores"
            )
            assert_same(views(self.database), rebuilt(copy))
            if copy.rows("INSERT INTO nightrounds.shadows TABLE trials RETURNING *"):
                copy.run()
            assert_same(views(self.database, ["shadow_risk"]), views(copy, ["shadow_risk"]))

    def teardown(self):
        try:
            self.run_and_compare()
        finally:
            self.lease.__exit__(None, None, None)


@pytest.fixture
def blind_to_strokes(scored, artifacts):
    """notes-2, whose lexicon misspells the word."""
    notes = artifacts["notes"]
    lexicon = json.loads(json.dumps(notes.state["lexicon"]).replace("stroke", "strike"))
    blind = replace(notes, state=notes.state | {"lexicon": lexicon})
    with scored.connection.begin():
        registry.register(scored.connection, MODELS["notes"], blind, False)


def test_a_note_bars_a_score_for_as_long_as_it_is_read_so(scored, blind_to_strokes):
    def barred():
        scored.run()
        return {outcome for outcome, reason in reasons(scored).items() if "note n " in reason}

    scored.rows("UPDATE ehr.notes SET text = 'Had a stroke. Has diabetes.' WHERE note_id = 'n'")
    assert barred() == {"stroke", "diabetes"}
    activate(scored.connection, "notes-2")
    assert barred() == {"diabetes"}
    scored.rows("DELETE FROM ehr.notes WHERE note_id = 'n'")
    assert barred() == set()


def test_the_views_always_equal_a_rebuild(scored, other_version, blind_to_strokes):
    for name in ("claims", "exams"):
        other_version(scored, name)
    shadow(scored.connection, "exams-2")
    limits = settings(max_examples=6, stateful_step_count=20)
    run_state_machine_as_test(lambda: Nights(scored), settings=limits)
