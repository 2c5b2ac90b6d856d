"""Mentions that are a form's words and not the author's. What was filled in decides them.

answers     the one way in, and the order in which the layouts are tried
signs       a quick look for whether a mention can be in a form at all
place       a mention among its lines
wording     how answers and tick boxes are written
fields      "Diabetes: no", and questions
habits      "Tobacco:", and other labels that state nothing themselves
boxes       tick boxes, on either side of their word
tables      columns of yes and no, or of relatives
legends     reference ranges
"""
