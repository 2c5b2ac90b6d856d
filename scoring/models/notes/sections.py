"""Headings, and the stretch of a note that each one governs."""

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.matching import Dictionary, Matcher
from scoring.models.notes.tokens import Tokens, after, before, changes, latest

_LONGEST_HEADING = 6
_NUMBERED = pl.col("form").is_in(["0", "("])
# A section that the lexicon does not know. Its own words could be anything, even a name.
UNKNOWN = "other"


class Headings:
    def __init__(self, dictionary: Dictionary) -> None:
        sections = dictionary.lexicon.sections
        self.find = Matcher(dictionary, [section.phrases for section in sections])
        # What such a section says of its mentions is risky, so it is ended sooner.
        self.guarded = np.array([bool(s.assertion or s.subject) for s in sections] + [False])
        self.denies = np.array([s.assertion == "absent" for s in sections] + [False])

    def above(self, tokens: Tokens, words: Array, entries: Array, places: Array) -> pl.DataFrame:
        """For each place, its heading: `entry`, `first` and `last`, or `name` if it is unknown.

        Cues are heard from token `floor` up to `ceiling`. `entries` marks words such as
        "Mother" and "HTN", which with a colon start an entry within a section.
        """
        headings = self._headings(tokens, words, entries)
        # A heading before the first token and one after the last save the special cases.
        first, last, entry = (
            np.concatenate([[-1], headings[name], [len(tokens)]])
            for name in ("first", "last", "entry")
        )
        at = np.searchsorted(last, places) - 1
        own, heading = last[at].clip(0), entry[at]
        holds = (at > 0) & (tokens.note[own] == tokens.note[places])

        # A blank line ends a guarded section, once something stands in it.
        paragraph = (tokens.breaks > 1).cumsum()
        body = np.minimum(own + 2, places)
        ended = paragraph[body] != paragraph[places]
        # So does a line of prose, where the heading had its say on its own line.
        line, opens = (tokens.breaks > 0).cumsum(), changes(tokens.sentence) & (tokens.breaks > 0)
        listed = (tokens.start - before(tokens.end) > 2) | tokens.where(_NUMBERED)
        prose = (opens & ~listed).cumsum()
        ended |= (line[own] == line[body]) & (prose[body] != prose[places])
        # "Denies:" heads a list below it. On one line it is a cue like any other.
        colon = tokens.where(pl.col("form") == ":")[np.minimum(own + 1, places)]
        ended |= self.denies[heading] & (~colon | (line[own] == line[body]))
        holds &= ~(ended & self.guarded[heading])
        return pl.DataFrame(
            {"entry": heading, "first": first[at], "last": last[at], "holds": holds}
        ).select(
            pl.when("holds", pl.col("entry") >= 0).then(pl.col("entry", "first", "last")),
            name=pl.when("holds").then(pl.lit(UNKNOWN)),
            floor=pl.Series(first[at]),
            ceiling=pl.Series(first[at + 1]),
        )

    def _headings(self, tokens: Tokens, words: Array, entries: Array) -> pl.DataFrame:
        """Known headings, and other words that are set like a heading."""
        form, opens_line = pl.col("form"), tokens.breaks > 0
        colon, closes_line = after(tokens.where(form.is_in([":", "】"]))), ~after(~opens_line)
        capitals = tokens.where(form.str.contains(r"^[A-Z]{3}"))
        line_start = latest(opens_line)
        early = np.arange(len(tokens)) - line_start < _LONGEST_HEADING
        early &= ~tokens.where(_NUMBERED)[line_start]
        lettered = tokens.where(form.str.contains(r"^\p{L}"))

        known = self.find(tokens, words)
        first, last = known["first"].to_numpy(), known["last"].to_numpy()
        leads = latest(lettered)[(first - 1).clip(0)] < line_start[first]
        leads |= opens_line[first]
        dash = after(tokens.start)[last] - tokens.end[last] > 1
        joined = after(tokens.where(form == "/"))[last] & capitals[last]
        known = known.filter(colon[last] | joined | (leads & (closes_line[last] | dash)))
        # A line of capitals is a heading too, unless the whole note is in capitals.
        small = np.bincount(tokens.note, tokens.where(form.str.contains(r"^\p{Ll}"))) > 0
        shouted = closes_line & early & capitals & capitals[line_start] & small[tokens.note]
        shouted &= after(tokens.note) == tokens.note
        shouted &= tokens.where(form.str.len_chars() > 4)
        others = np.flatnonzero(lettered & ~entries & (shouted | (colon & (capitals | early))))
        unknown = pl.DataFrame({"entry": -1, "first": others, "last": others}).cast(pl.Int64)
        return pl.concat([known, unknown.join(known, on="last", how="anti")]).sort("last")
