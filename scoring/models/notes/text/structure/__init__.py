"""From a note as it is stored to the plain text that its author saw. Start at `plain`.

plain       the steps in order, and the way back to offsets in the stored text
edits       what a step gives: stretches to replace
escapes     line breaks and characters as HL7, JSON and Excel write them
rtf, html   markup, read by libraries through a `skeleton`
xml         section tags, which become headings
wrapping    lines that were broken only because they were full, with `line_patterns`
run_ons     lines that were run together
"""
