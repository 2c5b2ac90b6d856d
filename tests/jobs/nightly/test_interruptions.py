"""An export or a cluster that gives out midway ends the command, and holds nothing."""

import resource
from concurrent.futures import ThreadPoolExecutor

import dask
import polars as pl
import pytest
from distributed import LocalCluster
from sqlalchemy import text
from support import started, until

from scoring.db import bulk
from scoring.errors import NightroundsError, TryAgain
from scoring.jobs.export import export
from scoring.jobs.nightly.workers import Workers
from scoring.report import files

MANY = "SELECT n, md5(n::text) AS text FROM generate_series(1, 400000) n"


@pytest.fixture
def large(empty):
    """With a view of more rows than are read at once."""
    empty.rows(f"CREATE VIEW reporting.large AS {MANY}")
    empty.rows("COMMENT ON VIEW reporting.large IS 'Numbers'")
    return empty


def test_a_failure_between_two_parts_leaves_the_connection_usable(empty):
    schema = pl.Schema({"n": pl.Int64, "text": pl.String})
    with pytest.raises(ZeroDivisionError), empty.connection.begin():
        parts = bulk.read_parts(empty.connection, text(MANY).columns(), schema)
        next(parts)
        raise ZeroDivisionError
    assert empty.connection.exec_driver_sql("SELECT 7").scalar() == 7


def test_an_export_past_excels_rows_is_refused(large, tmp_path, monkeypatch):
    monkeypatch.setattr("scoring.report.excel.EXCEL_ROWS", 1000)
    with pytest.raises(NightroundsError, match="Excel holds 1,000 rows"):
        export(large.connection, "large", tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_text_past_excels_cell_is_refused_and_not_cut_short(tmp_path):
    with pytest.raises(NightroundsError, match="32,767 characters"):
        files.write_rows(tmp_path / "out.xlsx", [pl.DataFrame({"a": "a" * 32_768, "b": 1})])


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_an_export_with_no_room_says_so_and_keeps_the_earlier_file(large, tmp_path, ending):
    path = tmp_path / f"out.{ending}"
    path.write_text("earlier")
    with started("export", "large", "--out", path, NIGHTROUNDS_DATABASE_URL=large.url) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
        assert process.wait(timeout=120) == 1
        assert "cannot be written. File too large" in " ".join(process.stderr.read().split())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("lost", "cause"), [("worker", "no workers"), ("scheduler", "scheduler")])
def test_a_cluster_that_dies_ends_the_wait(monkeypatch, lost, cause):
    monkeypatch.setattr("scoring.jobs.nightly.cluster.SECONDS_WITHOUT_WORKERS", 1)
    monkeypatch.setattr("scoring.jobs.nightly.cluster.SECONDS_TO_ANSWER", 3)
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}

    def long_batch(_):
        import time

        time.sleep(600)

    with (
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),
        ThreadPoolExecutor() as pool,
        LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster,
        Workers(None, cluster.scheduler_address) as workers,
    ):
        night = pool.submit(list, workers.each(long_batch, [1, 2]))
        until(lambda: cluster.scheduler.tasks)
        if lost == "worker":
            cluster.sync(cluster.workers[0].close, timeout=1)
        else:
            cluster.sync(cluster.scheduler.close)
        with pytest.raises(TryAgain, match=cause):
            night.result(timeout=60)
