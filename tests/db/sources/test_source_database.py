"""Sources on a second server, and on its hot standby, read by a role that can only SELECT."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
from calling import call
from distributed import LocalCluster
from doc_pages import follow
from nights import assert_same, touched, views
from psycopg.conninfo import make_conninfo
from support import Database, refusal, until
from warehouse import SOURCES, WAREHOUSE

from scoring.db.embedded.programs import programs_for
from scoring.db.embedded.server import EmbeddedServer
from scoring.jobs.nightly.run import RunOptions, run
from scoring.settings import Settings

READER = """
CREATE ROLE reader LOGIN PASSWORD 'secret';
ALTER ROLE reader SET default_transaction_isolation = serializable;
REVOKE TEMP ON DATABASE postgres FROM public;
GRANT USAGE ON SCHEMA ehr, "Ware House" TO reader;
GRANT SELECT ON ALL TABLES IN SCHEMA ehr, "Ware House", public TO reader;
"""
# It cancels a query at once for a lock, and never for the primary's upkeep.
STANDBY = """
max_standby_streaming_delay = 0
hot_standby_feedback = on
fsync = off
"""
WAITING = "SELECT pid FROM pg_stat_activity WHERE usename = 'reader' AND wait_event = 'advisory'"
# It waits for as long as a test holds the lock.
HELD_CLAIMS = {"query": "SELECT * FROM billing WHERE pg_advisory_xact_lock_shared(1) IS NOT NULL"}


@pytest.fixture(scope="module")
def servers(scored_template, tmp_path_factory):
    """Both hold the records of `scored` twice: in schema ehr, and as a warehouse's own tables."""
    primary = EmbeddedServer(tmp_path_factory.mktemp("primary"))
    standby = EmbeddedServer(tmp_path_factory.mktemp("standby"))
    programs = programs_for(primary.account)
    try:
        dump = [programs / "pg_dump", "--schema=ehr", "--no-owner", "-x", scored_template.url]
        script = subprocess.run(dump, capture_output=True, check=True).stdout
        restore = [programs / "psql", primary.start()]
        subprocess.run(restore, input=script, capture_output=True, check=True)
        copies, _, _ = WAREHOUSE.partition("TRUNCATE")
        Database(primary.url, "postgres").rows(f"{copies}{READER}ANALYZE")

        standby.folder.mkdir()
        shutil.copy(primary.password_file, standby.password_file)
        backup = [programs / "pg_basebackup", "-d", primary.url, "-D", standby.data]
        subprocess.run([*backup, "-R", "--checkpoint=fast", "--no-sync"], check=True)
        with (standby.data / "postgresql.conf").open("a") as file:
            file.write(STANDBY)
        for path in (standby.data, *standby.data.rglob("*")):
            standby.account.give(path)
        yield Database(primary.url, "postgres"), Database(standby.start(), "postgres")
    finally:
        standby.stop()
        primary.stop()


def as_reader(server):
    return make_conninfo(server.url, user="reader", password="secret")


def moved(database, server, sources):
    """Our tables are emptied, so that nothing can come from them."""
    database.replace_records({})
    database.configure(source_database_url=as_reader(server), sources=sources)


def test_a_cluster_gets_the_same_results_from_a_second_server_and_its_standby(scored, servers):
    primary, standby = servers
    expected = views(scored)
    moved(scored, primary, SOURCES)
    # Workers in this process cost no start, and get their task as any others do.
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **local) as cluster:
        done = scored.run("exams", full=True, dask=cluster.scheduler_address)
    assert touched(done) == {"exams": 61}
    assert_same(views(scored), expected)

    # The standby is the same source, and needs no confirming. No server at all is another.
    scored.settings = Settings(
        database_url=scored.url, source_database_url=as_reader(standby), sources=SOURCES
    )
    assert touched(scored.run("exams")) == {"exams": 0}
    assert "in the source database postgres" in refusal(call("run", on=scored), status=3)


def test_the_page_gives_the_same_results_from_a_standby(scored, servers, tmp_path):
    expected = views(scored)
    scored.replace_records({})
    url = as_reader(servers[1])
    follow("another-server.md", tmp_path, on=scored, NIGHTROUNDS_SOURCE_DATABASE_URL=url)
    assert_same(views(scored), expected)


def test_the_patients_may_be_on_one_server_and_their_records_on_the_other(scored, servers):
    scored.rows("TRUNCATE ehr.notes; DELETE FROM ehr.patients WHERE patient_id = 'p'")
    with servers[0].login("SELECT ON signed") as outside_ehr:
        scored.configure(source_database_url=outside_ehr.url, sources={"notes": SOURCES["notes"]})
        done = scored.run("notes")["notes"]
    assert (done.orphans, done.withdrawn) == (1, 1)
    assert done.scored + done.unchanged == servers[0].value("SELECT count(*) - 1 FROM signed")


@contextmanager
def holding_claims(server):
    with psycopg.connect(server.url, autocommit=True) as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        yield


@pytest.mark.parametrize(
    ("on_standby", "interruption", "said"),
    [
        (True, "SELECT pg_cancel_backend({})", "The query that reads claims was cancelled"),
        (True, "SELECT pg_terminate_backend({})", "connection to the source database was lost"),
        # The standby must replay this lock, so it cancels whoever reads the table.
        (False, "VACUUM FULL billing", "conflict with recovery"),
    ],
)
def test_an_interrupted_read_asks_for_another_try_and_loses_nothing(
    scored, servers, on_standby, interruption, said
):
    primary, standby = servers
    expected = views(scored)
    moved(scored, standby, sources={"claims": HELD_CLAIMS})
    with ThreadPoolExecutor() as pool, holding_claims(standby):
        night = pool.submit(run, scored.connection, scored.settings, ["claims"], RunOptions())
        [(backend,)] = until(lambda: standby.rows(WAITING))
        (standby if on_standby else primary).rows(interruption.format(backend))
        until(lambda: (backend,) not in standby.rows(WAITING))
    summary = night.result()
    assert summary.exit_status == 75
    assert said in summary.failed["claims"]
    assert_same(views(scored), expected)


def test_a_wrong_password_names_the_setting_and_is_not_repeated(scored, servers):
    url = make_conninfo(as_reader(servers[0]), password="MARKER")
    message = refusal(call("check", on=scored, NIGHTROUNDS_SOURCE_DATABASE_URL=url))
    assert "NIGHTROUNDS_SOURCE_DATABASE_URL" in message
    assert "MARKER" not in message
