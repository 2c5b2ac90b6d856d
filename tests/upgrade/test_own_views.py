"""What a site has built on the reporting views, when a migration makes those anew."""

from support import migrate_to, refusal

OWN_VIEWS = """
INSERT INTO ehr.patients (patient_id, clinic) VALUES ('p', 'North');
CREATE VIEW "By clinic" WITH (security_barrier) AS
SELECT p.*, n.reason COLLATE "C", ARRAY[1.5::numeric(3, 1)] AS weights
FROM reporting.patient_risk p JOIN reporting.not_scored n USING (patient_id);
CREATE VIEW reporting.clinics AS SELECT DISTINCT clinic FROM "By clinic";
GRANT SELECT ON "By clinic" TO PUBLIC;
CREATE MATERIALIZED VIEW last_year AS SELECT * FROM reporting.current_risk
"""
AS_DEFINED = """
SELECT pg_get_viewdef(oid), relacl::text, reloptions FROM pg_class WHERE relname = 'By clinic'
"""


def test_a_view_survives_and_what_cannot_is_named(blank):
    migrate_to(blank, "0002")
    blank.rows(OWN_VIEWS)
    before = blank.rows(AS_DEFINED)

    assert "materialized view last_year depends on" in refusal(blank.command("migrate"))
    assert blank.rows(AS_DEFINED) == before

    blank.rows("DROP MATERIALIZED VIEW last_year")
    assert "now current" in blank.command("migrate").stdout
    assert blank.rows(AS_DEFINED) == before
    assert blank.rows("SELECT * FROM reporting.clinics") == [("North",)]
