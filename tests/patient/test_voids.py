from datetime import date

import pytest
from support import tables

from scoring.patient.diagnoses import standing
from scoring.patient.voids import cancel_voids

HEADER = "claim_id | start_date | paid_amount | status | diagnosis_codes\n"


def claims(*lines):
    """Each line is its claim, day of January, amount, status and any code."""
    cells = ((*line.split(), "")[:5] for line in lines)
    rows = "\n".join("{} | 2024-01-0{} | {} | {} | {}".format(*row) for row in cells)
    return (
        tables(claims=HEADER + rows)["claims"].with_columns(patient_id=1).cast({"patient_id": str})
    )


@pytest.mark.parametrize(
    ("lines", "left"),
    [
        (["a 1 9000 paid I63.9", "a 1 -9000 reversed I63.9"], []),
        (["a 1 9000 paid I63.9", "b 1 -9000 reversed i639"], []),
        (["a 1 9000 paid I63.9", "a 5 -9000 reversed I63.9"], []),
        (["a 1 9000 paid I63.9", "a 5 -9000 reversed"], []),
        (["a 1 8000 paid I63.9", "a 1 1000 paid I10", "a 1 -9000 reversed"], []),
        # The bill is sent again, corrected or as it was.
        (["a 1 9000 paid I63.9", "a 1 -9000 reversed I63.9", "a 1 9000 paid G45.9"], ["G45.9"]),
        (["a 1 9000 paid I63.9", "a 1 -9000 reversed I63.9", "b 1 9000 paid I63.9"], ["I63.9"]),
        (["a 1 9000 reversed I63.9", "a 1 -9000 reversed I63.9", "a 1 9000 paid I63.9"], ["I63.9"]),
        # These are no voids of that line.
        (["a 1 9000 reversed I63.9", "b 1 9000 paid I63.9"], ["I63.9"]),
        (["a 1 9000 paid I63.9", "b 5 -9000 reversed I63.9"], ["I63.9"]),
        (["a 1 9000 paid I63.9", "a 1 -500 reversed I63.9"], ["I63.9"]),
    ],
)
def test_a_void_cancels_its_original_and_no_other_line(lines, left):
    for order in (lines, lines[::-1]):
        once = cancel_voids(claims(*order))
        assert [code for (code,) in standing(once)["diagnosis_codes"]] == left


def test_a_voided_diagnosis_bars_no_score_and_counts_as_no_claim(scorers):
    person = "patient_id | birth_date | sex \n 1 | 1950-01-01 | male"
    exam = "patient_id | visit_date | systolic_bp | bmi \n 1 | 2024-01-01 | 130 | 28"
    records = tables(patients=person, visits=exam)
    ordinary = ["c 1 100 paid J06.9"]
    voided = [*ordinary, "a 2 9000 paid I63.9", "a 2 -9000 reversed I63.9"]
    voided += ["b 3 70 paid E11.9", "b 3 -70 reversed E11.9"]

    for name in ("claims", "exams"):
        without, found = (
            scorers[name](records | {"claims": claims(*lines)}).scores
            for lines in (ordinary, voided)
        )
        assert found["probability"].is_not_null().all()
        assert found.equals(without)
        assert found["index_date"][0] == date(2024, 1, 1)
