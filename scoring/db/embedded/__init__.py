"""The embedded Postgres server, and its logins."""
