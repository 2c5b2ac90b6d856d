"""Learning from notes whose mentions a reviewer has corrected.

doubt             which notes to correct first
annotations       the corrected spans, and examples of the added ones for the tagger
phrases           the added phrases and their `variants`, found as the lexicon's are
phrase_training   which phrases to teach, and what each means
reviser           a linear model that learns deletions and changed attributes
agreement         how well extraction matches the corrections that were kept back
"""
