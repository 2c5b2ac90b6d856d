import socket

import psycopg
import pytest
from calling import call
from support import refusal

from scoring.db.connection import connect
from scoring.db.embedded.unprivileged import unprivileged
from scoring.db.reporting.readonly import asking
from scoring.errors import NightroundsError
from scoring.settings import Settings


def test_a_port_opens_on_the_loopback_for_an_analyst_only_on_request(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    try:
        url = call("db", "listen", "--port", port, NIGHTROUNDS_HOME=tmp_path).stdout.strip()
        with psycopg.connect(url, autocommit=True) as reader:
            assert reader.execute("SHOW listen_addresses").fetchall() == [("127.0.0.1",)]
            assert reader.execute("TABLE reporting.patient_risk").fetchall() == []
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                reader.execute("TABLE ehr.notes")
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(url, password="guess")
        assert call("db", "listen", "--off", NIGHTROUNDS_HOME=tmp_path).returncode == 0
        with pytest.raises(psycopg.OperationalError, match="refused"):
            psycopg.connect(url)
    finally:
        call("db", "stop", NIGHTROUNDS_HOME=tmp_path)


def test_sql_reads_everything_and_has_no_other_rights(home):
    url = call("db", "url", NIGHTROUNDS_HOME=home).stdout.strip()
    slot = "pg_create_physical_replication_slot('kept', true)"
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute("CREATE SCHEMA own; CREATE TABLE own.list AS SELECT 7 AS n")
        owner.execute("ALTER TABLE own.list ENABLE ROW LEVEL SECURITY")
        everything = (
            "SELECT n, (SELECT count(*) FROM ehr.notes, nightrounds.runs, reporting.note_passages) "
            "FROM own.list"
        )
        assert call("sql", everything, "--csv", NIGHTROUNDS_HOME=home).stdout == "n,count\n7,0\n"
        done = call("sql", f"SELECT {slot}", NIGHTROUNDS_DATABASE_URL=url)
        assert "permission denied" in refusal(done)

        settings = Settings(home=home)
        with connect(settings) as connection, unprivileged(connection, settings) as reader:
            for attempt in (
                f"set_config('role', 'none', true), {slot}",
                f"set_config('role', 'nightrounds', true), {slot}",
                f"set_config('session_authorization', 'nightrounds', true), {slot}",
                f"pg_terminate_backend({owner.info.backend_pid})",
                "pg_read_file('PG_VERSION')",
                "lo_export(1, 'written')",
                "pg_stat_reset()",
            ):
                with pytest.raises(NightroundsError, match="permission denied"):
                    asking(reader, f"SELECT {attempt}").__enter__()
        assert owner.execute("TABLE pg_replication_slots").fetchall() == []
