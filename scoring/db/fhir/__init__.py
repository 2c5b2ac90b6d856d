"""FHIR on its way into Postgres: the ledger of resources, and their rows in the source tables."""
