"""Some living patients' records, and the diagnoses and drugs in them."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from scoring.contract.vocabulary.observation_codes import KNOWN_CODES
from scoring.patient.drugs import DRUG_CLASSES

# For each table, its columns and its condition.
QUERIES = {
    "ehr.visits": ("visit_date AS day, hypertension, diabetes", "true"),
    "ehr.observations": ("observation_date AS day, code, value, setting", "code = ANY(%(known)s)"),
    "ehr.conditions": ("condition_date AS day, code_system AS system, code, setting", "true"),
    "ehr.medications": ("start_date AS day, end_date AS until, name", "true"),
    "ehr.claims": (
        "claim_id, setting, start_date AS day, greatest(start_date, end_date) AS ended, "
        "CASE status WHEN 'paid' THEN paid_amount::float8 ELSE 0 END AS cost, "
        "diagnosis_system AS system, diagnosis_codes, drug_codes",
        "status <> 'reversed'",
    ),
    "nightrounds.statements": ("factor, value", "true"),
}


@dataclass
class Record:
    """Every frame but `people` names its patient by their `row` in `people`."""

    people: pd.DataFrame
    visits: pd.DataFrame
    observations: pd.DataFrame
    conditions: pd.DataFrame
    medications: pd.DataFrame
    claims: pd.DataFrame
    statements: pd.DataFrame

    @cached_property
    def diagnoses(self):
        """Each code on a claim or on the problem list. `term` is its system and its code."""
        billed = self._each("diagnosis_codes", "system", "setting")
        rows = pd.concat([billed, self.conditions.assign(claim=None)], ignore_index=True)
        term = (rows["system"] + " " + rows["code"]).astype("category")
        return _with_entries(rows).assign(
            term=term.cat.rename_categories(lambda written: written.replace(".", ""))
        )

    @cached_property
    def drugs(self):
        """Each fill or order. `term` is its class if it has one, and else its ATC class or name."""
        fills = self._each("drug_codes")
        rows = pd.concat([fills, self.medications.assign(claim=None)], ignore_index=True)
        given = rows["code"].fillna(rows["name"])
        term = given.map({drug: _term_of(drug) for drug in given.unique()})
        return _with_entries(rows).assign(term=term.astype("category"))

    def _each(self, codes, *others):
        rows = self.claims[["row", "claim", "day", "ended", *others, codes]].dropna(subset=codes)
        return rows.explode(codes).dropna(subset=codes).rename(columns={codes: "code"})

    def coded(self, code_set):
        """The diagnoses that are in the set."""
        terms = self.diagnoses["term"]
        return self.diagnoses[terms.isin([t for t in terms.cat.categories if is_in(t, code_set)])]


def is_in(term, code_set):
    system, code = term.split()
    return code.startswith(getattr(code_set, system))


def _with_entries(rows):
    """The entries of one day count as one claim, with a negative number."""
    of_the_day = -(rows["day"] - pd.Timestamp(0)).dt.days
    claim = rows["claim"].astype(float)
    return rows.assign(
        listed=claim.isna(),
        claim=claim.fillna(of_the_day).astype(int),
        ended=rows["ended"].fillna(rows["day"]),
    )


def _term_of(drug):
    for entry in DRUG_CLASSES.values():
        if drug.startswith(entry.atc) or drug in entry.names:
            return entry.name
    return f"named {drug}" if drug.islower() else f"atc {drug[:5]}"


def read_record(engine, first, last):
    def read(table, columns, condition):
        return pd.read_sql(
            f"SELECT patient_id, {columns} FROM {table} "
            f"WHERE {condition} AND patient_id BETWEEN %(first)s AND %(last)s",
            engine,
            params={"first": first, "last": last, "known": list(KNOWN_CODES)},
            parse_dates=["birth_date", "day", "ended", "until"],
        )

    people = read("ehr.patients", "birth_date, sex", "death_date IS NULL")
    ids = pd.Index(people["patient_id"])
    frames = []
    for table, query in QUERIES.items():
        frame = read(table, *query)
        frame["row"] = ids.get_indexer(frame.pop("patient_id"))
        frames.append(frame[frame["row"] >= 0].reset_index(drop=True))
    record = Record(people, *frames)
    record.claims["claim"] = record.claims.pop("claim_id").factorize()[0]
    return record


def age_on(days, people, rows):
    return (days - people["birth_date"].to_numpy()[rows]).dt.days / 365.25


def is_admitted(ages, trained_on):
    """Adults within ten years of the ages in training."""
    return ages.between(max(18, trained_on.youngest - 10), trained_on.oldest + 10)
