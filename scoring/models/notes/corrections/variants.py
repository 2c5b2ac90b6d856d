"""Other ways to write a phrase that a reviewer marked: in the other number, or with a slip."""

from collections.abc import Iterator

from scoring.models.notes.rules.matching import ONE_TYPO_FROM

# Shorter words with an s are other words: "as", "his".
_PLURAL_FROM = 4
_VOWELS = "aeiouy"


def variants(phrase: list[str]) -> Iterator[list[str]]:
    """Each differs from the phrase in one word.

    >>> list(variants(["water", "pill"]))
    [['water', 'pills']]
    >>> ["hypertonei"] in variants(["hypertonie"])
    True
    """
    last = phrase[-1].lower()
    if last.isalpha() and len(last) >= _PLURAL_FROM:
        yield [*phrase[:-1], last[:-1] if last.endswith("s") else f"{last}s"]
    for place, word in enumerate(phrase):
        if word.isalpha() and len(word) >= ONE_TYPO_FROM:
            for slip in _slips(word.lower()):
                yield [*phrase[:place], slip, *phrase[place + 1 :]]


def _slips(word: str) -> Iterator[str]:
    """A letter dropped, doubled or swapped with the next, or the wrong vowel. Never the first."""
    for at in range(1, len(word)):
        start, letter, rest = word[:at], word[at], word[at + 1 :]
        yield start + rest
        yield start + letter + letter + rest
        yield start + rest[:1] + letter + rest[1:]
        if letter in _VOWELS:
            yield from (start + vowel + rest for vowel in _VOWELS)
