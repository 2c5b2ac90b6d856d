"""The OMOP sample, read in place by a role that can only SELECT, beside queries worked by hand.

    python benchmarks/omop.py DATA_FOLDER

The folder holds omop. The models are trained on the synthetic hospital in OMOP form.
"""

from zipfile import ZipFile

import polars as pl
import psycopg
from harness import data_folder, new_site, show, synthetic_versions
from psycopg.conninfo import make_conninfo

from scoring.db.connection import connect
from scoring.jobs.training.records import read_training_records
from scoring.models import MODELS
from scoring.patient.measurements.results import read_results
from scoring.settings import Settings

TYPES = {"_id": "bigint", "_date": "date", "_of_birth": "integer", "_separation": "integer"}
TYPES |= dict.fromkeys(("_as_number", "total_paid", "total_cost", "paid_by_payer"), "numeric")
TEXT_IDS = ("domain_id", "vocabulary_id", "class_id", "relationship_id", "device_id", "source_id")
# By concept id, where the product goes by code.
MEASURED = {"systolic_bp": 3004249, "weight_kg": 3025315, "bmi": 3038553, "hba1c_pct": 3004410}
EXCLUDED = {
    "hypertension": "Essential hypertension",
    "diabetes": "%diabetes mellitus",
    "stroke": "Cerebrovascular accident",
}


def load(url, path):
    with psycopg.connect(url) as connection, ZipFile(path) as archive:
        connection.execute("CREATE SCHEMA cdm")
        for name in (
            name for name in archive.namelist() if name.endswith(".csv") and "/._" not in name
        ):
            table, text = name.rpartition("/")[2][:-4], archive.read(name)
            columns = text.splitlines()[0].decode().lower().replace('"', "").split(",")
            typed = ", ".join(f'"{column}" {type_of(column)}' for column in columns)
            connection.execute(f"CREATE TABLE cdm.{table} ({typed})")
            with connection.cursor().copy(
                f"COPY cdm.{table} FROM STDIN (FORMAT csv, HEADER)"
            ) as copy:
                copy.write(text)


def type_of(column):
    found = (kind for ending, kind in TYPES.items() if column.endswith(ending))
    return "text" if column.endswith(TEXT_IDS) else next(found, "text")


def main(data):
    with synthetic_versions("--omop") as files, new_site() as site:
        load(site.url, next((data / "omop").glob("*.zip")))
        site.execute(site("db", "roles").output)
        site.execute(
            "CREATE ROLE job LOGIN PASSWORD 'job' IN ROLE nightrounds_job; "
            "GRANT USAGE ON SCHEMA cdm TO job; GRANT SELECT ON ALL TABLES IN SCHEMA cdm TO job"
        )
        job = {
            "database_url": make_conninfo(site.url, user="job", password="job"),
            "omop_schema": "cdm",
        }
        print(site("check", **job).output)
        site.adopt_versions([files["exams"], files["claims"]])
        print(site("run", **job).output)
        everyone = site.query("""
            SELECT outcome, reason, count(*) AS patients FROM (
                SELECT outcome, 'scored by ' || model_version AS reason FROM reporting.current_risk
                UNION ALL SELECT outcome, reason FROM reporting.not_scored
            ) AS rows GROUP BY 1, 2 ORDER BY 1, 2
        """)
        show("Every patient", everyone.to_dicts())

        with connect(Settings(**job)) as connection:
            records = read_training_records(connection, Settings(**job), MODELS["exams"])
        results = read_results(records["observations"])
        agree = {}
        for name, concept in MEASURED.items():
            by_hand = site.query(
                "SELECT person_id::text, measurement_date, value_as_number::float8 "
                f"FROM cdm.measurement WHERE measurement_concept_id = {concept}"
            )
            ours = results.filter(about=name)["patient_id", "visit_date", "number"]
            agree[name] = by_hand.height, sorted(by_hand.rows()) == sorted(ours.rows())
        for outcome, condition in EXCLUDED.items():
            by_hand = site.query(
                "SELECT DISTINCT person_id::text FROM cdm.condition_occurrence "
                f"JOIN cdm.concept ON concept_id = condition_concept_id "
                f"WHERE concept_name ILIKE '{condition}' "
                "AND person_id NOT IN (SELECT person_id FROM cdm.death)"
            )
            ours = site.query(
                f"SELECT patient_id FROM reporting.not_scored WHERE outcome = '{outcome}' "
                "AND reason ~ '^(already diagnosed|earlier)'"
            )
            agree[f"living, with {outcome}"] = (
                by_hand.height,
                set(by_hand.rows()) == set(ours.rows()),
            )
        rows = pl.DataFrame(
            [(n, count, str(same)) for n, (count, same) in agree.items()],
            ["what", "rows", "the same"],
            orient="row",
        )
        show("Beside queries worked by hand", rows.to_dicts())
        raise SystemExit(not all(same for _, same in agree.values()))


if __name__ == "__main__":
    main(data_folder(__doc__))
