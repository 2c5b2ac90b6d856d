"""What can end a cue's scope, apart from another cue: clauses, brackets and the ends of lists."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules import patterns
from scoring.models.notes.text.arrays import after, before, latest, run_starts
from scoring.models.notes.text.patterns import PROMPT_ENDS
from scoring.models.notes.text.tokens import FORM, Tokens

Direction = Literal["ahead", "behind"]
# What a cue can be held `within`.
STRETCHES = ("phrase", "clause", "sentence", "note")

# An item of so many tokens is prose, and ends a list.
_PROSE_ITEM = 8
# A mention is an item of a list only if it starts within so many tokens of the separator.
_MAX_TOKENS_INTO_ITEM = 4
_NO_BRACKET = 0


@dataclass(frozen=True)
class Boundaries:
    """Each array has a value per token. The methods compare tokens pair by pair."""

    # [stretch, token]: the number of the token's phrase, clause, sentence and note.
    stretches: Array
    # The position of the open bracket around the token.
    bracket: Array
    # Tokens since the last separator, and how many items so far were prose.
    into_item: Array
    prose_items: Array
    # It is the colon or question mark that asks for an answer.
    ends_prompt: Array
    # No word follows it directly in its sentence.
    ends_phrase: Array
    # The sentences that speak of a person or of the past, in order.
    personal: Array
    # Whether a cue that ends here may reach in each direction.
    faces: dict[Direction, Array]

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        starts_sentence = run_starts(tokens.sentence)
        clause = (starts_sentence | before(tokens.where(FORM == ","))).cumsum()
        phrase = clause + tokens.where(FORM.str.to_lowercase() == "for").cumsum()

        opening = tokens.where(FORM == "(")
        opened = latest(opening)
        closed = latest(starts_sentence | before(tokens.where(FORM == ")")))

        separator = tokens.where(FORM.str.to_lowercase().is_in(patterns.LIST_SEPARATORS))
        item_start = latest(separator | starts_sentence)
        # What an item has in brackets makes it no longer: "CHF (congestive heart failure) (HCC)".
        outside = (opened < closed) | ~opening[opened]
        counted = outside.cumsum()
        into_item = counted - counted[item_start]

        word = tokens.where(FORM.str.contains(patterns.WORD_OR_NUMBER))
        ends_phrase = ~after(word & ~starts_sentence)
        return cls(
            stretches=np.stack([phrase, clause, tokens.sentence, tokens.note]),
            bracket=np.where(outside, _NO_BRACKET, opened),
            into_item=into_item,
            prose_items=(outside & (into_item == _PROSE_ITEM)).cumsum(),
            ends_prompt=tokens.where(FORM.is_in(PROMPT_ENDS)),
            ends_phrase=ends_phrase,
            personal=tokens.sentence[
                tokens.where(FORM.str.to_lowercase().is_in(patterns.PERSONAL))
            ],
            faces=_faces(tokens, ends_phrase),
        )

    def together(self, stretch: Array | int, one: Array, other: Array) -> Array:
        """Whether two tokens are in one phrase, clause, sentence or note, as `stretch` asks."""
        return np.asarray(self.stretches[stretch, one] == self.stretches[stretch, other])

    def is_personal(self, places: Array) -> Array:
        """Whether each token's sentence speaks of a person or of the past."""
        sentence = self.stretches[STRETCHES.index("sentence"), places]
        return np.asarray(
            self.personal.searchsorted(sentence, "right") > self.personal.searchsorted(sentence)
        )

    def bracket_closes(self, cue: Array, mention: Array) -> Array:
        """Whether the cue is in brackets that the mention is not in: "asthma (no inhaler), HTN"."""
        around_cue = self.bracket[cue]
        return np.asarray((around_cue != _NO_BRACKET) & (around_cue != self.bracket[mention]))

    def list_runs(self, start: Array, mention: Array) -> Array:
        """Whether only short items lie between `start` and a mention that is itself an item."""
        is_item = self.into_item[mention] <= _MAX_TOKENS_INTO_ITEM
        return np.asarray(is_item & (self.prose_items[start] == self.prose_items[mention]))


def _faces(tokens: Tokens, ends_phrase: Array) -> dict[Direction, Array]:
    """Words face both ways. A sign or a tick box faces one, as the others in its sentence do.

    In "(+) HTN (-) DM" a word follows both the first sign and the last, so all face ahead. In
    "HTN (+) DM (-)" and "HTN (-), DM (+) on pills" that is not so, and all face behind.
    """
    signs = np.flatnonzero(tokens.where(FORM.str.contains(patterns.SIGN)))
    sentence = tokens.sentence[signs]
    last_in_sentence = signs[sentence.searchsorted(sentence, "right") - 1]
    first_in_sentence = signs[sentence.searchsorted(sentence)]
    follows_its_word = ends_phrase[first_in_sentence] | ends_phrase[last_in_sentence]

    ahead = np.ones(len(tokens), dtype=bool)
    ahead[signs] = ~follows_its_word
    behind = np.ones(len(tokens), dtype=bool)
    behind[signs] = follows_its_word
    return {"ahead": ahead, "behind": behind}
