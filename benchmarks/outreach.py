"""How long one clinician's list takes, on stored results that are made up in SQL.

Usage: python benchmarks/outreach.py [PATIENTS]
"""

import sys
import time
from statistics import median

import psycopg
from harness import new_site, show

# A sixth of the forecasts are high, a third of the patients have a gap, and a tenth have a hold.
FILL = """
CREATE TEMP TABLE ids AS SELECT n, 'p' || n AS id FROM generate_series(1, {patients}) n;
INSERT INTO ehr.patients (patient_id, birth_date, clinic, clinician)
SELECT id, date '1940-01-01' + n % 20000, 'clinic ' || n % 23, 'Dr ' || n % 251 FROM ids;
INSERT INTO nightrounds.scores (
    patient_id, outcome, probability, category, category_label, horizon_years, index_date, reasons,
    model_version, run_id
)
SELECT id, outcome, random(), ceil(4.3 * random()), 'high', 3, current_date - n % 1200,
    to_json(repeat(md5(id), 12)), 'version', 1
FROM unnest(ARRAY['hypertension', 'diabetes', 'stroke']) outcome, ids;
INSERT INTO nightrounds.gaps
    (patient_id, gap, condition, evidence, evidence_date, priority, closes_on)
SELECT id, 'uncontrolled', 'diabetes', repeat('x', 70), current_date, 3, current_date + 9
FROM ids WHERE n % 3 = 0;
INSERT INTO nightrounds.conditions
SELECT id, condition, 'established', current_date, repeat('x', 60), true, true, true, true, true
FROM ids, unnest(ARRAY['diabetes', CASE n % 200 WHEN 0 THEN 'palliative_care' ELSE 'ckd' END])
    AS condition;
INSERT INTO nightrounds.attendance
SELECT id, current_date - n % 700, CASE n % 7 WHEN 0 THEN current_date - n % 900 END FROM ids;
INSERT INTO nightrounds.runs (model, status, as_of) VALUES ('record', 'succeeded', current_date);
INSERT INTO ehr.holds SELECT id, current_date - n % 200, current_date + 9 FROM ids WHERE n % 10 = 0
"""
LISTS = {
    "one clinician": "WHERE clinician = 'Dr {}'",
    "one clinic": "WHERE clinic = 'clinic {}'",
    "one patient": "WHERE patient_id = 'p{}'",
}


def timed(site, name, condition):
    """Another clinician each time, on a new connection, with every row fetched."""
    times = []
    for number in range(1, 10):
        with psycopg.connect(site.url) as connection:
            started = time.perf_counter()
            query = f"SELECT * FROM reporting.outreach {condition.format(number)}"
            rows = connection.execute(query).fetchall()
            times.append(round(1000 * (time.perf_counter() - started)))
    return {"list": name, "rows": len(rows), "median ms": median(times), "slowest ms": max(times)}


if __name__ == "__main__":
    patients = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
    with new_site() as site:
        site("migrate")
        site.execute(FILL.format(patients=patients))
        site.settle()
        rows = [timed(site, name, condition) for name, condition in LISTS.items()]
        show(f"reporting.outreach with {patients:,} patients", rows)
