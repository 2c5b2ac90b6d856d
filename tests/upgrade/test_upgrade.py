"""What a user stored with a release opens whole, and goes on scoring with no retraining.

Each folder here is named after a database revision, and was made by make_release.py with the
release that had it.
"""

import json
import re
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import psycopg
import pytest
from support import migrate_to, new_database

from scoring.jobs.training.versions import activate, import_version

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/database.zip"))
MODELS = ("claims", "exams", "notes")
# These turn on today's date, or hide small counts in a way that has changed.
AGGREGATES = {
    *("coverage_summary", "population_summary", "risk_monthly"),
    *("model_drift", "model_performance", "run_health"),
}
ON_TODAY = {"age", "expired", "category", "category_label", "previous_category"}
# A version's results, whichever run gave them.
RESULTS = {
    "current_risk": ("patient_id", "outcome", "index_date", "horizon_years", "flags", "note_id"),
    "not_scored": ("patient_id", "outcome", "reason"),
    "score_reasons": ("patient_id", "outcome", "rank", "input", "reason", "value", "contribution"),
    "note_mentions": ("note_id", "start_offset", "end_offset", "factor", "assertion", "subject"),
}


def stored(release, kind):
    with ZipFile(release / "database.zip") as file:
        names = [name for name in file.namelist() if name.startswith(kind)]
        return {name.partition("/")[2]: file.read(name) for name in names}


def restore(database, release):
    migrate_to(database, release.name)
    tables = stored(release, "tables")
    # Others refer to these.
    first = ["nightrounds.model_versions", "nightrounds.runs"]
    with psycopg.connect(database.url) as connection:
        connection.execute(f"TRUNCATE {', '.join(tables)}")
        for table in dict.fromkeys([*first, *tables]):
            with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(tables[table])
        for table, column in (
            ("runs", "run_id"),
            ("scores", "score_id"),
            ("activations", "number"),
        ):
            sequence = f"pg_get_serial_sequence('nightrounds.{table}', '{column}')"
            connection.execute(f"SELECT setval({sequence}, max({column})) FROM nightrounds.{table}")
        for model in MODELS:
            with ZipFile(release / f"{model}.zip") as file:
                update = "UPDATE nightrounds.model_versions SET weights = %s WHERE model = %s"
                connection.execute(update, [file.read("weights.safetensors"), model])


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded_template(server_url, release):
    with new_database(server_url) as database:
        restore(database, release)
        assert "now current" in database.command("migrate").stdout
        yield database


@pytest.fixture
def upgraded(upgraded_template):
    with upgraded_template.copy() as database:
        yield database


def view(database, name):
    return database.value(f"SELECT coalesce(json_agg(v), '[]') FROM reporting.{name} v")


def counted(rows, columns):
    """Times are left out, as their text has the session's zone."""
    kept = [name for name in columns if not name.endswith(("_at", "_from", "_to"))]
    return Counter(tuple(row[name] for name in kept) for row in rows)


def whose_eligibility_changed(database, before):
    """Notes, drugs and a coded history now bar a score, and a lone code lapses."""
    was_scored = {(row["patient_id"], row["outcome"]) for row in before["current_risk"]}
    was_diagnosed = {
        (row["patient_id"], row["outcome"])
        for row in before["not_scored"]
        if row["reason"] == "already diagnosed"
    }
    barred = database.rows(
        "SELECT patient_id, outcome FROM reporting.not_scored "
        "WHERE reason ~ 'stated in note|antihypertensives|insulin|Z8673|V1254'"
    )
    lapsed = database.rows(
        "SELECT patient_id, outcome FROM reporting.current_risk WHERE flags ~ 'unconfirmed code'"
    )
    assert set(lapsed) <= was_diagnosed
    changed = {*barred, *lapsed} - (was_diagnosed - set(lapsed))
    assert len(changed) < 0.05 * len(was_scored)
    return changed


def as_released(row):
    """Without the words that name a condition's evidence."""
    if reason := row.get("reason"):
        row["reason"] = re.sub(r"^already (diagnosed|suspected) .*", "already diagnosed", reason)
    if flags := row.get("flags"):
        row["flags"] = re.sub(r"^[^;]*, with no diagnosis(; )?", "", flags) or None
    return row


def assert_same_factors(now, then):
    """But for a later denial, which no longer undoes what an earlier note stated."""
    earlier = {(row["patient_id"], row["factor"]): row for row in then}
    assert len(now) == len(earlier)
    for row in now:
        was = earlier[row["patient_id"], row["factor"]]
        assert row == was or (row["status"] == "present" != was["status"])


def assert_same_reasons(now, then):
    """But that a denied mention in a note is no longer shown as a reason."""

    def whose_denial(rows):
        return {(row["patient_id"], row["outcome"]) for row in rows if ", absent," in row["reason"]}

    assert not whose_denial(now)
    changed = whose_denial(then)
    now, then = (
        [row for row in rows if (row["patient_id"], row["outcome"]) not in changed]
        for rows in (now, then)
    )
    assert counted(now, RESULTS["score_reasons"]) == counted(then, RESULTS["score_reasons"])


def assert_same_results(database, release):
    before = {name: json.loads(text) for name, text in stored(release, "views").items()}
    changed = whose_eligibility_changed(database, before)

    def unchanged(rows):
        return [row for row in rows if (row["patient_id"], row.get("outcome")) not in changed]

    for name, columns in RESULTS.items():
        now, then = map(as_released, unchanged(view(database, name))), unchanged(before[name])
        if name == "score_reasons":
            assert_same_reasons(list(now), then)
        else:
            assert counted(now, columns) == counted(then, columns), name
    assert_same_factors(view(database, "patient_factors"), before["patient_factors"])
    for name, key in (("current_risk", ("patient_id", "outcome")), ("note_scores", ("note_id",))):
        now, then = (
            {tuple(row[part] for part in key): row["probability"] for row in unchanged(rows)}
            for rows in (view(database, name), before[name])
        )
        assert len(then) > 100
        assert now == pytest.approx(then, abs=1e-6)


def test_every_stored_row_is_there_before_any_run(upgraded, release):
    for name, text in stored(release, "views").items():
        before, after = json.loads(text), view(upgraded, name)
        if name == "care_gaps":
            before, after = (
                [row for row in rows if "recent" not in row["gap"]] for rows in (before, after)
            )
        if name in AGGREGATES:
            assert after
        elif name == "risk_changes":
            # A change leaves this view when its score expires.
            assert 0 < len(after) <= len(before)
        else:
            columns = [c for c in before[0] if not c.endswith(tuple(ON_TODAY))]
            assert counted(after, columns) == counted(before, columns), name

    tables = stored(release, "tables")
    # Its rows are in another table now, and reporting.note_scores has shown them above.
    tables.pop("nightrounds.note_scores", None)
    for table, text in tables.items():
        rows = pl.read_csv(text, infer_schema=False).height
        assert upgraded.value(f"SELECT count(*) FROM {table}") == rows, table


def test_the_active_versions_go_on_scoring(upgraded, release):
    done = upgraded.run(full=True)
    assert {run.model_version for run in done.values() if run.scored} == {f"{m}-1" for m in MODELS}
    assert_same_results(upgraded, release)


def test_exported_versions_score_as_they_did(upgraded, release):
    for model in MODELS:
        version = import_version(upgraded.connection, release / f"{model}.zip")
        activate(upgraded.connection, version.model_version)
    done = upgraded.run()
    assert {run.model_version for run in done.values() if run.scored} == {f"{m}-2" for m in MODELS}
    assert_same_results(upgraded, release)


def test_a_damaged_version_is_not_made_whole_by_the_upgrade(blank, release):
    restore(blank, release)
    blank.rows("UPDATE nightrounds.model_versions SET state = state || ' '")
    assert blank.command("migrate").returncode == 0
    assert "is damaged" in blank.command("models", "activate", "exams-1").stderr
