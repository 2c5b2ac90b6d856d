"""`import` of FHIR: batches into the source tables, and then what the user should know."""
