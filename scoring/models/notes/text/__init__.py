"""From a note's stored text to tokens and sentences. Nothing here knows any medicine.

    unreadable   the notes that are not read at all
    structure/   markup, escapes and wrapped lines: from the stored text to plain text
    tokenizer    `tokenize`, the one way in, with `sentences` and `patterns`
    tokens       `Tokens`, which is all that later stages see of a note
    arrays       looking at a token's neighbours
    spans        stretches of tokens

A batch of notes is one flat run of tokens, so a rule is an array operation and not a loop.
"""
