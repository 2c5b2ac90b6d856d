"""Runs that are killed or cut off, runs on other workers, and a move to another server."""

import json
import multiprocessing
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import psycopg
import pytest
from distributed import LocalCluster
from nights import assert_equals_a_rebuild, assert_same, touched, views
from psycopg.conninfo import make_conninfo
from support import new_database, refusal, started, until

from scoring.db.embedded.account import server_account
from scoring.db.embedded.programs import programs_for
from scoring.db.embedded.server import EmbeddedServer
from scoring.jobs.nightly.run import RunOptions, run

WAITING = (
    "SELECT pid FROM pg_stat_activity "
    "WHERE datname = current_database() AND wait_event_type = 'Lock'"
)
HEALTH = "SELECT health FROM reporting.run_health WHERE model = 'claims'"
PROGRESS = (
    "SELECT status, scored + not_scored FROM nightrounds.runs WHERE model = 'claims' "
    "ORDER BY run_id DESC LIMIT 1"
)


@contextmanager
def held_midway(database):
    """A run of claims gets as far as writing the 40th patient's batch."""
    database.configure(batch_megabytes=0.005)
    with psycopg.connect(database.url) as holder:
        holder.execute(
            "SELECT FROM nightrounds.scores WHERE patient_id = 'demo-0000040' FOR UPDATE"
        )
        yield


@pytest.mark.parametrize("how", ["SIGKILL", "SIGTERM", "a cut connection"])
def test_a_stopped_run_is_recorded_and_the_next_does_the_rest(scored, how):
    environment = {"NIGHTROUNDS_DATABASE_URL": scored.url, "NIGHTROUNDS_BATCH_MEGABYTES": 0.005}
    with started("run", "claims", "--full", **environment) as process:
        with held_midway(scored):
            [(backend,), *_] = until(lambda: scored.rows(WAITING))
            assert scored.value(HEALTH) == "running"
            if how.startswith("SIG"):
                process.send_signal(getattr(signal, how))
            else:
                scored.rows("SELECT pg_terminate_backend(%s)", backend)
        assert process.wait() == {"SIGKILL": -9, "SIGTERM": 143}.get(how, 75)

    until(lambda: scored.value(HEALTH) == ("interrupted" if how.startswith("SIG") else "failed"))
    [(_, finished)] = scored.rows(PROGRESS)
    scored.configure(batch_megabytes=1)
    again = scored.run("claims")["claims"]
    assert again.unchanged == finished > 0
    assert again.scored + again.not_scored == 61 - finished
    assert scored.rows("SELECT FROM nightrounds.runs WHERE status = 'running'") == []
    assert_equals_a_rebuild(scored)


def test_while_a_new_version_rescores_each_row_names_its_own(scored, other_version):
    risks = "SELECT patient_id, model_version, probability FROM reporting.current_risk"
    risks += " WHERE outcome = 'stroke'"
    old = scored.rows(risks)
    scored.command("models", "activate", other_version(scored, "claims").model_version)
    with ThreadPoolExecutor() as pool, held_midway(scored):
        night = pool.submit(scored.run, "claims")
        until(lambda: scored.rows(WAITING))
        midway = scored.rows(risks)
    night.result()

    assert {version for _, version, _ in midway} == {"claims-1", "claims-2"}
    assert len(midway) == len(old)
    assert set(midway) <= {*old, *scored.rows(risks)}


@pytest.mark.slow
def test_processes_give_the_same_results_and_a_killed_one_spares_the_other_models(scored):
    expected = views(scored)
    with ThreadPoolExecutor() as pool, held_midway(scored):
        options = RunOptions(full=True, workers=2)
        night = pool.submit(run, scored.connection, scored.settings, ["claims", "exams"], options)
        until(lambda: scored.rows(WAITING))
        multiprocessing.active_children()[0].kill()
    summary = night.result()

    assert "A worker died" in summary.failed["claims"]
    assert (summary.exit_status, touched({"exams": summary.done[0]})) == (75, {"exams": 61})
    assert_same(views(scored), expected)


@pytest.mark.slow
def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(scored):
    expected = views(scored)
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        with ThreadPoolExecutor() as pool, held_midway(scored):
            night = pool.submit(scored.run, "claims", full=True, dask=cluster.scheduler_address)
            until(lambda: scored.rows(WAITING))
            for nanny in cluster.workers.values():
                psutil.Process(nanny.pid).kill()
        assert touched(night.result()) == {"claims": 61}
    assert_same(views(scored), expected)


def test_a_cluster_that_is_not_local_needs_tls(empty):
    done = empty.command("run", "--dask", "tcp://cluster.invalid:8786", "--json")
    assert "tls://" in json.loads(done.stdout)["failed"]["run"]
    assert "tls://" in refusal(done)


def test_after_a_restore_on_another_server_the_next_run_scores_nothing(scored, tmp_path):
    programs, server = programs_for(server_account()), EmbeddedServer(tmp_path)
    dump = subprocess.run(
        [programs / "pg_dump", "-Fc", scored.url], capture_output=True, check=True
    )
    try:
        # Fingerprints must not turn on how the new server writes a date or a number.
        url = make_conninfo(server.start(), options="-c DateStyle=German -c TimeZone=Asia/Tokyo")
        with new_database(url) as restored:
            restore = [programs / "pg_restore", "--no-owner", "--dbname", restored.url]
            subprocess.run(restore, input=dump.stdout, check=True)
            assert touched(restored.run()) == {"claims": 0, "exams": 0, "notes": 0}
            assert_equals_a_rebuild(restored)
    finally:
        server.stop()
