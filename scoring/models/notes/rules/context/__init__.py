"""Whether a mention is denied, whose it is and when it held, by the ConText algorithm.

ConText (Harkema and others, 2009) extends NegEx. A cue, or trigger, such as "denies" has a scope:
the tokens ahead of it or behind it, up to a limit. A mention in that scope takes the cue's value.

    qualifiers   the algorithm, with a worked example
    cues         finding the cues, and the nearest one whose scope holds a mention
    pronouns     a "he" or "she" who is not the patient
    general      sentences that state a rule or a general truth
    passing      diseases that are named in prose with none of the `ties` to the patient
    handouts     whole notes that speak only in general
    boundaries   the clauses, brackets and lists that end a scope

The cues themselves are in ../phrases/cues.toml.
"""
