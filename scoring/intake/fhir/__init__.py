"""FHIR R4 files as rows of the source tables.

files       which files are FHIR, and their order
texts       a file's JSON texts, within the limits
versions    a text as resources, with bundles unpacked
batches     a bounded number of resources, with the names that they refer to
resources/  each type that we read, and the rows that it gives
ledger      what is remembered of each resource, since others refer to it
changes     a batch as rows to write and rows to remove
"""
