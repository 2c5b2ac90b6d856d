"""Which exams are followed by an onset."""

from support import tables

from scoring.contract.version import TrainingOptions
from scoring.models.exams.cohort.exams import followed_exams


def test_onset_is_read_near_the_horizon_or_from_an_earlier_diagnosis():
    records = tables(
        patients="patient_id \n well \n falls ill \n coded \n ill \n lost \n late \n recent",
        visits="""
        patient_id | visit_date | diabetes
        well       | 2010-01-01 | false
        well       | 2012-06-01 | false
        falls ill  | 2010-01-01 | false
        falls ill  | 2013-06-01 | true
        coded      | 2010-01-01 | false
        coded      | 2013-01-01 | false
        ill        | 2009-01-01 | true
        ill        | 2010-01-01 | false
        ill        | 2013-01-01 | false
        lost       | 2010-01-01 | false
        late       | 2010-01-01 | false
        late       | 2014-06-01 | true
        recent     | 2013-01-01 | false
        recent     | 2014-01-01 | true
        """,
        claims="patient_id | start_date | diagnosis_codes \n coded | 2011-01-01 | E119",
    )
    followed = followed_exams(records, TrainingOptions())
    found = followed.onsets["diabetes"].examples(3).join(followed.exams, on="row").sort("row")
    assert found.select("patient_id", "label", "weight").rows() == [
        # Three of the five came back near the horizon.
        ("coded", True, 0.6),
        ("falls ill", True, 1),
        ("well", False, 1),
    ]
