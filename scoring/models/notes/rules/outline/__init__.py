"""A note's outline: which lines stand under which, and so inherit a subject or a denial.

headings    the words that are set as headings
lines       how each line is set: its indent, its bullet, its label
blocks      how far down a heading or a lead-in governs
lead_ins    lines such as "Her mother had:", whose cue goes on into the list below
"""
