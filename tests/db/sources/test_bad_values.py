"""One value that Postgres cannot send, or a server's limits, must not cost a night."""

import time

import pytest
from nights import PATIENT, reasons, touched
from support import new_database

from scoring.db import registry
from scoring.db.connection import connect, driver
from scoring.db.migration import migrate
from scoring.errors import NightroundsError
from scoring.jobs.nightly.run import run
from scoring.jobs.training.versions import activate
from scoring.models import MODELS

BAD_BYTES = r"""
UPDATE ehr.notes SET text = E'Caf\xe9 糖尿病\xff\xfe. ' || text;
UPDATE ehr.claims SET diagnosis_codes = ARRAY['J06.9', E'\xa0'];
UPDATE ehr.patients SET clinic = E'H\xf4pital';
INSERT INTO ehr.patients VALUES (E'q\xe9');
INSERT INTO ehr.notes VALUES
    (E'n\xe9', 'p', '2024-01-01', NULL, ''), ('m', E'q\xe9', '2024-01-01', NULL, '');
"""


@pytest.mark.parametrize("site", [False, True], ids=["ours", "the site's"])
def test_bytes_that_are_not_utf8_are_counted_and_the_night_goes_on(server_url, artifacts, site):
    with new_database(server_url, options="ENCODING 'SQL_ASCII' LOCALE 'C'") as database:
        migrate(database.connection)
        for name, artifact in artifacts.items():
            with database.connection.begin():
                registry.register(database.connection, MODELS[name], artifact, False)
            activate(database.connection, f"{name}-1")
        with database.connection.begin():
            driver(database.connection).execute(PATIENT + BAD_BYTES)
        if site:
            names = ("patients", "visits", "notes", "claims")
            database.configure(sources={name: {"table": f"ehr.{name}"} for name in names})
        done = database.run()

        assert done["notes"].remarks["notes.text values with bytes that are not UTF-8"] == 1
        assert done["notes"].orphans == 2
        assert (
            "claims.diagnosis_codes values with bytes that are not UTF-8" in done["claims"].remarks
        )
        assert database.value("SELECT count(probability) FROM nightrounds.scores") == 3
        # The word between the bad bytes was read, and it says that the patient has diabetes.
        assert b"note n " in reasons(database)[b"diabetes"]
        mentioned = database.rows("SELECT text::bytea FROM nightrounds.mentions")
        assert ("糖尿病".encode(),) in mentioned
        assert touched(database.run()) == {"claims": 0, "exams": 0, "notes": 0}


def test_an_id_too_long_to_store_is_set_aside(site):
    long = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 200) n)"
    site.rows(f"""INSERT INTO "Ware House"."Person" VALUES ({long})""")
    site.rows(f"INSERT INTO documents VALUES ({long}, 'p', '2020-01-01')")
    assert site.run()["notes"].orphans == 1
    assert reasons(site) == {}


def test_a_query_that_fails_on_one_value_is_named_without_it(scored):
    failing = "SELECT * FROM ehr.visits WHERE patient_id <> 'p' OR visit_id::int > 0"
    scored.configure(sources={"visits": {"query": failing}})
    message = "The database refused to read visits: InvalidTextRepresentation (SQLSTATE 22P02)."
    failed = run(scored.connection, scored.settings, ["exams"]).failed
    assert failed == {"exams": message, "record": message}


def test_idle_limits_spare_our_sessions_and_a_limit_on_statements_is_named(empty):
    for limit in ("idle_session", "idle_in_transaction_session", "statement"):
        empty.rows(f"ALTER DATABASE {empty.name} SET {limit}_timeout = 400")
    with (
        pytest.raises(NightroundsError, match="statement timeout"),
        connect(empty.settings) as connection,
    ):
        time.sleep(0.5)
        driver(connection).execute("SELECT")
        time.sleep(0.5)
        driver(connection).execute("SELECT pg_sleep(5)")
