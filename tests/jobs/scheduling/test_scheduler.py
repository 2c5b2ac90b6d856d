import json

import psycopg
import pytest
from calling import call
from support import refusal, started, until

RUNS = "SELECT model, status FROM nightrounds.runs WHERE model <> 'record' ORDER BY model"
ONE_EACH = [(model, "succeeded") for model in ("claims", "exams", "notes")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("schedule.run = '0 25 * * *'", "five fields"),
        ("schedule.run = '0 2 30 2 *'", "five fields"),
        ("schedule.models.stroke = '0 2 * * *'", "Choose from"),
        ("time_zone = 'Mars/Olympus'", "time_zone"),
    ],
)
def test_a_bad_schedule_is_refused(tmp_path, text, cause):
    (tmp_path / "nightrounds.toml").write_text(text)
    assert cause in refusal(call("schedule", cwd=tmp_path))


def wait_for(process, wanted):
    return next(line for line in map(json.loads, process.stderr) if wanted(line))


@pytest.mark.slow
def test_two_schedulers_outwait_the_database_catch_up_once_and_stop_cleanly(trained):
    environment = {
        "NIGHTROUNDS_DATABASE_URL": trained.url,
        "NIGHTROUNDS_SCHEDULE": '{"run": "0 0 1 1 *"}',
    }
    with psycopg.connect(trained.server_url, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {trained.name} ALLOW_CONNECTIONS false")
        with started("schedule", **environment) as one, started("schedule", **environment) as two:
            wait_for(one, lambda line: line["event"] == "retrying")
            admin.execute(f"ALTER DATABASE {trained.name} ALLOW_CONNECTIONS true")
            until(lambda: trained.rows(RUNS) == ONE_EACH)
            for process in (one, two):
                process.terminate()
                assert wait_for(process, lambda line: line["event"] == "stopped")
                assert process.wait() == 0
    assert trained.rows(RUNS) == ONE_EACH
