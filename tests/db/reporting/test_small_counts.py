"""No count of 1 to 10 can be worked out from the aggregates, taken all together.

The reader here knows the rules, writes down what each published figure says as an integer program,
and solves for the least and the greatest value of each small count.
"""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.optimize import milp
from scipy.sparse import dok_array
from support import migrate_to

from scoring.contract.privacy import SMALLEST_CELL, rounded
from scoring.db.results.history import store_evaluation, tally_month
from scoring.evaluation.validation import validate
from scoring.jobs.approval.report import report

FEW = SMALLEST_CELL - 1
OUTCOMES = ("hypertension", "diabetes", "stroke", "cvd")
EXPIRED = "scored, now expired"
VERSION_AND_RUN = """
INSERT INTO nightrounds.model_versions
    (model_version, model, status, synthetic, format, card, state, weights, checksum)
VALUES ('exams-1', 'exams', 'retired', false, 2, '{}', '{}', '', '');
INSERT INTO nightrounds.runs (model, model_version, status, as_of, finished_at)
VALUES ('exams', 'exams-1', 'succeeded', current_date, now())
"""
# Each names a trait of the population, and how many patients have it.
POPULATIONS = {
    "plain": {},
    "one deceased": {"deceased": 1},
    "one in a reason": {"deceased": 12, "set aside": 1},
    "one in a reason, one expired": {"deceased": 15, "set aside": 1, "expired": 1},
    "one with no exams": {"deceased": 11, "no exams": 1},
    "few with no exams, one in a reason": {"no exams": 12, "set aside": 1},
    "a clinic of one": {"tiny clinic": 1},
    "ten of everything": dict.fromkeys(("deceased", "no exams", "set aside", "tiny clinic"), 10),
    "a small hospital": {"patients": 130, "deceased": 1, "no exams": 2, "expired": 3},
}


class Reader:
    """What is known of some counts, each by its name."""

    def __init__(self, truth):
        self.truth = truth
        self.sums = []

    def knows(self, low, high, *added, less=()):
        """That the sum of the `added` counts, less some others, lies within these bounds."""
        terms = Counter(added)
        terms.subtract(less)
        assert low <= sum(self.truth[name] * sign for name, sign in terms.items()) <= high, terms
        self.sums.append((terms, low, high))

    def knows_total(self, total, parts):
        self.knows(0, 0, *parts, less=[total])

    def reads(self, rows):
        """A view's rows, each as the counts that add up to it, the least it can be, its figure."""
        is_rounded = all(figure == rounded(figure) for _, _, figure in rows if figure)
        for names, least, figure in rows:
            if figure is None:
                # Among exact counts, a large one may be hidden to cover a small one.
                self.knows(least, FEW if is_rounded else np.inf, *names)
            elif is_rounded:
                band = [n for n in range(figure - FEW, figure + FEW) if rounded(n) == figure]
                self.knows(band[0], band[-1], *names)
            else:
                self.knows(figure, figure, *names)

    def pinned(self):
        """The small counts that can have but one value."""
        names = list(dict.fromkeys(name for terms, _, _ in self.sums for name in terms))
        matrix = dok_array((len(self.sums), len(names)))
        for row, (terms, _, _) in enumerate(self.sums):
            for name, sign in terms.items():
                matrix[row, names.index(name)] = sign
        _, lows, highs = zip(*self.sums, strict=True)
        truth = np.array([self.truth[name] for name in names])
        suspects = (truth >= 1) & (truth <= FEW)
        assert suspects.any()
        for at in np.flatnonzero(suspects):
            for direction in (1, -1):
                if suspects[at]:
                    goal = direction * (np.arange(len(names)) == at)
                    found = milp(
                        goal, integrality=1, bounds=(0, 10**5), constraints=(matrix, lows, highs)
                    )
                    # One solution clears every count that it gives another value.
                    suspects &= found.x.round() == truth
        return [names[at] for at in np.flatnonzero(suspects)]


def populate(database, seed, traits):
    """Store a population's scores as one first run leaves them, and give its true counts."""
    random = np.random.default_rng(seed)
    size = traits.get("patients", 700)
    usual = {"deceased": 40, "no exams": 60, "set aside": 0, "expired": 50, "tiny clinic": 0}
    # No patient has two traits, so that each is as rare as it was asked to be.
    rare = [trait for trait, count in usual.items() for _ in range(traits.get(trait, count))]
    people, scores, truth = [], [], Counter(patients=size)
    for number in range(size):
        trait = rare[number] if number < len(rare) else None
        years, band = [(40, "0-44"), (60, "55-64"), (90, "85+")][random.choice(3)]
        groups = {
            "sex": random.choice(["female", "male"]),
            "race": random.choice(["a", "b", "c"], p=[0.7, 0.28, 0.02]),
            "clinic": "Tiny" if trait == "tiny clinic" else random.choice(["North", "South"]),
        }
        born = date.today() - timedelta(366 * years)
        died = date.today() - timedelta(9) if trait == "deceased" else None
        people.append({"patient_id": number, "birth_date": born, "death_date": died, **groups})
        for outcome in OUTCOMES:
            reason = reason_for(outcome, trait, random)
            truth[coverage(outcome, reason)] += 1
            row = {"patient_id": number, "outcome": outcome, "model_version": "exams-1"}
            if reason not in ("scored", EXPIRED):
                scores.append(row | {"reason": reason})
                continue
            category = int(random.choice([1, 2, 3, 4, 5], p=[0.5, 0.3, 0.15, 0.045, 0.005]))
            age_of_score = timedelta(2000 if reason == EXPIRED else 100)
            scores.append(
                row
                | {"probability": category / 10, "category": category, "horizon_years": 3}
                | {"category_label": str(category), "index_date": date.today() - age_of_score}
            )
            if reason == "scored":
                for dimension, group in (groups | {"all": "all", "age": band}).items():
                    truth[outcome, dimension, group, category] += 1

    database.rows("TRUNCATE ehr.patients, nightrounds.scores, nightrounds.drift")
    for table, frame in {
        "ehr.patients": pl.DataFrame(people, infer_schema_length=None),
        "nightrounds.scores": pl.DataFrame(scores, infer_schema_length=None).with_columns(run_id=1),
    }.items():
        database.write(f"{table} ({', '.join(frame.columns)})", frame)
    with database.connection.begin():
        tally_month(database.connection, list(OUTCOMES), date.today())
    for name, counts in drift_counts().items():
        database.rows(
            "INSERT INTO nightrounds.drift VALUES (1, %s, %s, 50, 50, 0, false)",
            name,
            sum(truth[count] for count in counts),
        )
    database.rows("UPDATE nightrounds.runs SET scored = %s", size)
    return truth


def reason_for(outcome, trait, random):
    applies = {
        "deceased": OUTCOMES,
        "no exams": ("hypertension", "diabetes"),
        "set aside": ("stroke",),
        "expired": ("stroke", "diabetes"),
    }
    if outcome in applies.get(trait, ()):
        return EXPIRED if trait == "expired" else trait
    if trait is None and outcome != "cvd" and random.random() < 0.2:
        return "already diagnosed"
    return "scored"


def coverage(outcome, reason):
    return ("coverage", outcome, reason)


def drift_counts():
    """The counts that add up to the subjects of each row of model_drift."""
    scored = {f"{o} probability": [coverage(o, "scored"), coverage(o, EXPIRED)] for o in OUTCOMES}
    examined = ("scored", EXPIRED, "already diagnosed")
    return scored | {"age": [coverage("diabetes", reason) for reason in examined]}


def read_aggregates(database, truth):
    reader = Reader(truth)

    rows = database.rows("SELECT outcome, reason, patients FROM reporting.coverage_summary")
    # A row is there only if somebody is in it.
    reader.reads([([coverage(outcome, reason)], 1, figure) for outcome, reason, figure in rows])
    listed = {coverage(outcome, reason) for outcome, reason, _ in rows}
    for outcome in OUTCOMES:
        reader.knows_total("patients", [name for name in listed if name[1] == outcome])
        reader.knows_total(coverage(outcome, "deceased"), [coverage("cvd", "deceased")])
    reader.knows_total(coverage("hypertension", "no exams"), [coverage("diabetes", "no exams")])

    rows = database.rows(
        "SELECT outcome, dimension, group_name, category, patients "
        "FROM reporting.population_summary"
    )
    reader.reads([([row[:4]], int(row[1] == "all"), row[4]) for row in rows])
    by_category, by_group = defaultdict(list), defaultdict(list)
    for outcome, dimension, group, category, _ in rows:
        by_category[outcome, dimension, category].append((outcome, dimension, group, category))
        by_group[outcome, dimension, group].append((outcome, dimension, group, category))
    for (outcome, _, category), cells in by_category.items():
        reader.knows_total((outcome, "all", "all", category), cells)
    for cells in by_group.values():
        reader.knows(1, np.inf, *cells)
    for outcome in OUTCOMES:
        reader.knows_total(coverage(outcome, "scored"), by_group[outcome, "all", "all"])

    rows = database.rows("SELECT outcome, category, patients FROM reporting.risk_monthly")
    reader.reads([([(o, "all", "all", category)], 1, figure) for o, category, figure in rows])

    rows = database.rows("SELECT input, subjects FROM reporting.model_drift")
    parts = {name: listed.intersection(counts) for name, counts in drift_counts().items()}
    reader.reads([(parts[name], 1, figure) for name, figure in rows])
    return reader


@pytest.mark.parametrize("traits", POPULATIONS.values(), ids=POPULATIONS)
def test_no_small_count_follows_from_the_views_and_the_report(empty, tmp_path, traits):
    empty.rows(VERSION_AND_RUN)
    for seed in range(2):
        reader = read_aggregates(empty, populate(empty, seed, traits))

        # The page repeats the views, and adds the last run's two counts after its seconds.
        report(empty.connection, empty.settings, tmp_path / "report.html")
        [run] = re.findall(
            r"<tr><td>exams</td>.*?</tr>", (tmp_path / "report.html").read_text(), re.S
        )
        _, subjects, changed = re.findall(r'<td class="n">(.*?)</td>', run)
        reader.reads([(["patients"], 1, int(subjects)), (["patients"], 1, int(changed))])

        assert reader.pinned() == []
        assert int(subjects) == int(changed) == rounded(reader.truth["patients"])


def test_the_reader_works_out_a_count_that_revision_0002_hid(blank):
    migrate_to(blank, "0002")
    # The monthly tally needs this name, and no expired score is counted by either revision.
    blank.rows(
        "CREATE VIEW nightrounds.current_scores AS SELECT * FROM nightrounds.scores "
        "WHERE NOT nightrounds.expired(index_date, horizon_years)"
    )
    blank.rows(VERSION_AND_RUN)
    truth = populate(blank, 0, POPULATIONS["one in a reason"])
    assert coverage("stroke", "set aside") in read_aggregates(blank, truth).pinned()


def test_every_count_that_is_not_small_is_shown_to_within_five(empty):
    empty.rows(VERSION_AND_RUN)
    truth = populate(empty, 0, {})
    shown = empty.rows(
        "SELECT outcome, dimension, group_name, category, patients "
        "FROM reporting.population_summary WHERE patients IS NOT NULL"
    )
    large = {name for name, count in truth.items() if len(name) == 4 and count >= SMALLEST_CELL}
    assert {row[:4] for row in shown} == large
    assert max(abs(truth[row[:4]] - row[4]) for row in shown) == 5


def test_sql_and_python_have_one_rule(empty):
    assert empty.value("SELECT nightrounds.smallest_cell()") == SMALLEST_CELL
    in_sql = empty.rows("SELECT n, nightrounds.rounded(n) FROM generate_series(0, 1100) AS n")
    assert in_sql == [(count, rounded(count)) for count in range(1101)]
    assert [rounded(count) for count in (0, 10, 11, 20, 21)] == [None, None, 15, 15, 25]


def test_a_mean_in_model_drift_gives_no_count_back(empty):
    empty.rows(VERSION_AND_RUN)
    means = {"few": 3 / 347, "nearly all": 346 / 347, "some": 41 / 347, "age": 20000 / 347}
    for name, mean in (means | {"stroke probability": 0.012345}).items():
        empty.rows(
            "INSERT INTO nightrounds.drift VALUES (1, %s, 347, %s, 0.5, 0.123456, false)",
            name,
            mean,
        )
    assert set(empty.rows("SELECT input, subjects, mean, psi FROM reporting.model_drift")) == {
        ("few", 345, None, None),
        ("nearly all", 345, None, None),
        ("some", 345, round(45 / 345, 3), 0.12),
        ("age", 345, 57.6, 0.12),
        ("stroke probability", 345, 0.0123, 0.12),
    }


@pytest.mark.parametrize(
    "clinics",
    [
        [(1, 0), (11, 11), (30, 300), (40, 200)],
        [(0, 1), (11, 11), (30, 300)],
        [(10, 200), (12, 90), (12, 100), (40, 200)],
        [(10, 10), (10, 10), (30, 300), (40, 200)],
        [(1, 30), (40, 200)],
    ],
    ids=str,
)
def test_no_small_count_follows_from_model_performance(empty, clinics):
    """Each clinic has so many patients with the outcome, and so many without."""
    truth, rows = Counter(), []
    for clinic, counts in enumerate(clinics):
        for label, count in zip((True, False), counts, strict=True):
            truth[str(clinic), label] = count
            truth[str(clinic)] += count
            rows += [(str(clinic), label)] * count
    tested = pl.DataFrame(rows, ["clinic", "label"], orient="row").with_row_index("patient_id")
    tested = tested.with_columns(
        *(pl.lit("any").alias(name) for name in ("category", "sex", "age", "race")),
        probability=np.random.default_rng(0).uniform(0.05, 0.3, tested.height),
        weight=1.0,
    )
    empty.rows(VERSION_AND_RUN)
    with empty.connection.begin():
        found = {"diabetes": validate(tested, [0.2])}
        store_evaluation(empty.connection, "exams-1", "observed", date.today(), found)

    reader, names = Reader(truth), [str(clinic) for clinic in range(len(clinics))]
    for group, patients, having, rate, auroc in empty.rows(
        "SELECT group_name, patients, with_outcome, observed_rate, auroc "
        "FROM reporting.model_performance WHERE dimension IN ('all', 'clinic')"
    ):
        members = names if group == "all" else [group]
        if group != "all":
            reader.knows_total(group, [(group, True), (group, False)])
            reader.knows(1, np.inf, group)
        if auroc:
            reader.knows(SMALLEST_CELL, np.inf, *((name, True) for name in members))
            reader.knows(SMALLEST_CELL, np.inf, *((name, False) for name in members))
        if patients:
            reader.knows(patients, patients, *members)
            reader.knows(having, having, *((name, True) for name in members))
        else:
            assert rate is None
    assert reader.pinned() == []


def test_a_rate_that_an_older_evaluation_stored_beside_a_hidden_count_is_hidden(empty):
    empty.rows(VERSION_AND_RUN)
    group = '{"predicted": 0.1, "observed": [0.112, 0.1, 0.2], "auroc": [0.7, 0.6, 0.8]}'
    empty.rows(
        "INSERT INTO nightrounds.evaluations VALUES ('exams-1', 'observed', current_date, %s)",
        '{"stroke": {"groups": [' + group + "]}}",
    )
    shown = "SELECT predicted_rate, observed_rate, auroc FROM reporting.model_performance"
    assert empty.rows(shown) == [(None, None, 0.7)]
