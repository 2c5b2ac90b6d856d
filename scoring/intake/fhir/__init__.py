"""FHIR R4 files as rows of the source tables.

files       which files are FHIR, and their order
texts       a file's JSON texts, within the limits
portions    the files in parts of bounded size
versions    a text as resources, with bundles unpacked
batches     a portion's resources, with the names that they refer to
resources/  each type that we read, and the rows that it gives
ledger      what is remembered of each resource, since others refer to it
contained   the resources inside another, and what they lend it
outcomes    what each resource comes to, beside its earlier versions
changes     a batch as rows to write and rows to remove
readers     the whole way from a portion to its changes
"""
