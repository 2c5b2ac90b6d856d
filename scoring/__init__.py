"""Nightrounds: nightly risk scores inside a hospital's own Postgres."""
