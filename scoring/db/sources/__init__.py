"""Reading the hospital's records, wherever they are.

relations, site          find each source, and give it our column names as a `relation`
standards                makes the queries on OMOP's and Tuva's tables
code_map                 replaces a site's own codes for its results by ours
snapshot                 reads some sources at one instant, and `cleaning` types their rows
hashing, changes         tell which subjects have changed since they were scored
usable, units, results   count what a model can use, for the guards of a run
staging                  writes imported files to our own tables
"""
