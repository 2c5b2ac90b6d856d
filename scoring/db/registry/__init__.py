"""Model versions in the database. Each function runs in the caller's transaction."""

from scoring.db.registry.declared import declare_outcomes, declared_outcomes, drop_other_outcomes
from scoring.db.registry.entries import Fault, Version
from scoring.db.registry.events import log, record_event, set_status
from scoring.db.registry.finding import (
    active,
    active_name,
    find,
    fitted_patients,
    load,
    names,
    require_active,
    shadows_of,
    version,
    versions,
)
from scoring.db.registry.storing import register

__all__ = [
    "Fault",
    "Version",
    "active",
    "active_name",
    "declare_outcomes",
    "declared_outcomes",
    "drop_other_outcomes",
    "find",
    "fitted_patients",
    "load",
    "log",
    "names",
    "record_event",
    "register",
    "require_active",
    "set_status",
    "shadows_of",
    "version",
    "versions",
]
