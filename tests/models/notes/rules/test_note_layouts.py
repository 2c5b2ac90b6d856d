"""Notes as EMRs lay them out. The notes in layouts/ are model-written.

Each stands under a line of `===` and all that it must state, as factor:status.
"""

import json
import re
from pathlib import Path

import pytest
from note_formats import statuses
from support import ROOT

FILES = sorted(Path(__file__).with_name("layouts").glob("*.txt"))


def cases_in(file):
    _, *parts = re.split(r"(?m)^===(.*)\n", file.read_text("utf-8"))
    stated = [dict(pair.split(":") for pair in line.split()) for line in parts[::2]]
    return [text.rstrip("\n") for text in parts[1::2]], stated


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_each_note_states_what_it_should_and_no_more(file):
    texts, stated = cases_in(file)
    assert len(texts) > 20
    wrong = [
        case for case in zip(texts, stated, statuses(texts), strict=True) if case[1] != case[2]
    ]
    assert wrong == []


@pytest.mark.parametrize("name", ["mere_names", "idioms"])
def test_only_the_patients_own_diseases_are_present(name):
    """Here a line of `===` lists only the factors that are present."""
    file = Path(__file__).with_name(f"{name}.txt")
    _, *parts = re.split(r"(?m)^===(.*)\n", file.read_text("utf-8"))
    texts = [text.rstrip("\n") for text in parts[1::2]]
    assert len(texts) > 200
    wrong = [
        (text, found)
        for text, present, found in zip(texts, parts[::2], statuses(texts), strict=True)
        if {factor for factor in found if found[factor] == "present"} != set(present.split())
    ]
    assert wrong == []


@pytest.mark.parametrize(
    ("name", "misses", "false_alarms"),
    [("whole_notes", 2, 12), ("hospital_notes", 2, 1), ("forms_and_prose", 7, 24)],
)
def test_whole_notes_have_no_more_misses_or_false_alarms_than_are_known(name, misses, false_alarms):
    """What keeps out the diseases that are only named must not keep out the patient's own."""
    lines = (ROOT / f"benchmarks/styles/{name}_read.jsonl").read_text("utf-8").splitlines()
    notes = [json.loads(line) for line in lines]
    found = statuses([note["text"] for note in notes])
    stated = {(at, "cvd") for at, note in enumerate(notes) if note["cvd"]}
    stated |= present_in(note["factors"] for note in notes)
    assert len(stated - present_in(found)) <= misses
    assert len(present_in(found) - stated) <= false_alarms


def present_in(notes):
    return {(at, name) for at, note in enumerate(notes) for name in note if note[name] == "present"}
