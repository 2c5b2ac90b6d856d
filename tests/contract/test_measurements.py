import json
import subprocess
import sys
from pathlib import Path

import pytest

from scoring.contract.measurements import MEASUREMENTS
from scoring.contract.sources import VISITS
from scoring.contract.vocabulary.units import SAME_UNIT, spelling
from scoring.intake.tables.headers import read_header

OMOP = """
CREATE SCHEMA cdm;
CREATE TABLE cdm.person AS SELECT 1 AS person_id;
CREATE TABLE cdm.concept AS
    SELECT 7 AS concept_id, 'LOINC' AS vocabulary_id, '0000-1' AS concept_code, '' AS concept_name;
CREATE TABLE cdm.measurement AS
    SELECT *, 1 AS person_id, 7 AS measurement_concept_id, 0 AS unit_concept_id,
        date '2020-01-01' AS measurement_date
    FROM (VALUES (1, 4, 'kPa'), (2, 50, 'mm[Hg]'), (3, 60, 'bpm'))
        AS m (measurement_id, value_as_number, unit_source_value)
"""


def test_one_entry_is_enough_for_a_new_measurement(empty, tmp_path):
    empty.rows(OMOP)
    script = Path(__file__).with_name("new_measurement.py")
    done = subprocess.run(
        [sys.executable, script, empty.url, tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "header": [{"pulse_pressure_mmhg": 45}],
        "cell": [{"pulse_pressure_mmhg": 60}],
        "pulse's header": [],
        "pulse's cell": "the value is not a number in mmHg, or with a unit that converts to it.",
        "omop": [None, 30, 50],
        "input": True,
        "attribute": True,
        "limit": 90,
    }


@pytest.mark.parametrize("name", ["pulse_pressure_mmhg", "Weight change (kg)", "ldl_hdl", "bmi_z"])
def test_a_header_that_only_starts_like_a_measurement_is_unknown(name):
    header = read_header(VISITS, [name])
    assert (header.places, header.unknown) == ({}, [name])


def test_no_header_or_code_stands_for_two_measurements():
    headers = [spelling(one.stem) + unit for one in MEASUREMENTS for unit in one.conversions]
    codes = [code for one in MEASUREMENTS for code in one.loinc]
    assert len(set(headers)) == len(headers)
    assert len(set(codes)) == len(codes)


@pytest.mark.parametrize("entry", MEASUREMENTS, ids=lambda entry: entry.name)
def test_an_entry_agrees_with_itself(entry):
    assert entry.conversions[spelling(entry.unit)] == SAME_UNIT
    assert entry.conversions[spelling(entry.ucum)] == SAME_UNIT
    assert entry.plausible[0] <= entry.usual[0] < entry.usual[1] <= entry.plausible[1]
