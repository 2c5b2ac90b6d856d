"""Learning from notes whose mentions a reviewer has corrected.

annotations   the corrected spans, and examples of the added ones for the tagger
reviser       a linear model that learns deletions and changed attributes
agreement     how well extraction matches the corrections that were kept back
"""
