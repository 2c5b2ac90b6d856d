-- A small CDM. It lacks the optional tables and columns that no test needs.
CREATE SCHEMA cdm;
SET search_path = cdm;

CREATE TABLE concept (concept_id, vocabulary_id, concept_code, concept_name) AS VALUES
    (3025315, 'LOINC', '29463-7', 'Body weight'), (3004501, 'LOINC', '2345-7', 'Glucose'),
    (3020891, 'LOINC', '8310-5', 'Body temperature'), (3004249, 'LOINC', '8480-6', 'Systolic'),
    (3018251, 'LOINC', '14771-0', 'Fasting glucose, molar'), (3007070, 'LOINC', '2085-9', 'HDL'),
    (40762352, 'LOINC', '59261-8', 'HbA1c, IFCC'), (4184637, 'SNOMED', '43396009', 'HbA1c'),
    (3000963, 'LOINC', '718-7', 'Hemoglobin'), (43054909, 'LOINC', '72166-2', 'Smoking status'),
    (45883458, 'LOINC', 'LA15920-4', 'Former smoker'),
    (8739, 'UCUM', '[lb_us]', ''), (8753, 'UCUM', 'mmol/L', ''), (9289, 'UCUM', '[degF]', ''),
    (320128, 'SNOMED', '59621000', 'Essential hypertension'),
    (201826, 'SNOMED', '44054006', 'Type 2 diabetes'),
    (443454, 'SNOMED', '432504007', 'Cerebral infarction'),
    (4329847, 'SNOMED', '22298006', 'Myocardial infarction'),
    (4077982, 'SNOMED', '275526006', 'History of cerebrovascular accident'),
    (4058286, 'SNOMED', '161501007', 'H/O: hypertension'),
    (4167217, 'SNOMED', '416471007', 'Family history of clinical finding'),
    (1, 'SNOMED', '1', 'A kind of cerebral infarction'),
    (3, 'ICD10CM', 'E11.9', ''), (4, 'ICD10CM', 'Z51.5', ''),
    (1545958, 'RxNorm', '83367', 'atorvastatin'), (2, 'ATC', 'C10AA05', ''),
    (8527, 'Race', '5', 'White');
-- Concept 5 is a kind of stay, and 6 a degree of smoking.
CREATE TABLE concept_ancestor (ancestor_concept_id, descendant_concept_id, min_levels_of_separation)
AS VALUES (443454, 1, 2), (2, 1545958, 1), (9201, 5, 2), (903657, 6, 1);

CREATE TABLE person (person_id, gender_concept_id, year_of_birth, month_of_birth, day_of_birth,
    race_concept_id, race_source_value, care_site_id, provider_id)
AS VALUES (1, 8532, 1950, NULL::int, NULL::int, 8527, 'w', 0, 0),
    (2, 8507, 1960, 2, 29, 0, NULL, 0, 0), (3, 8507, 1970, 1, 1, 0, NULL, 0, 0);
CREATE TABLE death (person_id, death_date) AS VALUES (2, date '2024-05-01'), (2, '2024-05-05');

CREATE TABLE visit_occurrence (visit_occurrence_id, person_id, visit_concept_id, visit_start_date,
    visit_end_date) AS VALUES
    (10, 1, 581379, date '2021-01-01', date '2021-01-09'), (11, 2, 5, '2018-05-30', '2018-06-03'),
    (12, 3, 9203, '2022-01-01', '2022-01-01'), (13, 3, 0, '2022-02-01', '2022-02-01');

CREATE TABLE measurement (measurement_id, person_id, measurement_concept_id, measurement_date,
    value_as_number, unit_concept_id, unit_source_value, operator_concept_id, visit_occurrence_id,
    measurement_source_value) AS VALUES
    (1, 1, 3025315, date '2020-01-01', 220, 8739, NULL, 0, NULL::int, NULL),
    (2, 1, 3004501, '2020-01-01', 5.5, 8753, NULL, 0, NULL, NULL),
    (3, 1, 3020891, '2020-01-01', 98.6, 9289, NULL, 0, NULL, NULL),
    (4, 1, 3004249, '2020-01-01', 130, 0, 'mm Hg', 0, NULL, NULL),
    (5, 1, 4184637, '2020-01-01', 5.6, 0, NULL, 4172703, NULL, NULL),
    (6, 2, 3025315, '2020-01-01', 12, 0, 'stone', 0, NULL, NULL),
    (7, 2, 4184637, '2020-01-01', 6.5, 0, NULL, 4171756, NULL, NULL),
    (8, 3, 3018251, '2020-01-01', 5, 0, NULL, 0, NULL, NULL),
    (9, 3, 40762352, '2020-01-01', 42, 0, NULL, 0, NULL, NULL),
    (10, 3, 0, '2020-01-01', 120, 0, NULL, 0, NULL, '8480-6'),
    (11, 3, 3004249, '2022-01-01', 190, 0, NULL, 0, 12, NULL),
    (12, 3, 3000963, '2020-01-01', 14, 0, NULL, 0, NULL, NULL),
    (13, 1, 3000963, '2020-01-01', 14, 0, NULL, 0, NULL, NULL),
    (14, 1, 0, '2020-01-01', 1, 0, NULL, 0, NULL, 'LAB77');

CREATE TABLE observation (observation_id, person_id, observation_date, observation_concept_id,
    value_as_concept_id, observation_source_concept_id) AS VALUES
    -- Smoking.
    (1, 1, date '2020-01-01', 903657, 0, 0), (2, 2, '2020-01-01', 1340204, 903651, 0),
    (3, 3, '2020-01-01', 903653, NULL, 0), (4, 3, '2021-01-01', 43054909, 6, 0),
    (5, 3, '2023-01-01', 43054909, 45883458, 0), (6, 3, '2024-01-01', 903657, 4188540, 0),
    -- History, and what must not be taken for it: a denial, and a relative's disease.
    (7, 3, '2019-01-01', 1340204, 201826, 0), (8, 3, '2019-01-02', 4214956, 1, 0),
    (9, 3, '2019-01-03', 4077982, 0, 0), (10, 3, '2019-01-04', 4058286, 4188540, 0),
    (11, 1, '2019-01-05', 4167217, 201826, 3), (12, 2, '2019-01-06', 0, 0, 4);

CREATE TABLE condition_occurrence (condition_occurrence_id, person_id, condition_concept_id,
    condition_source_concept_id, condition_start_date, visit_occurrence_id,
    condition_type_concept_id, condition_status_concept_id) AS VALUES
    (1, 1, 1, 0, date '2021-01-02', NULL::int, 32817, 0),
    (2, 1, 320128, 0, '2021-01-03', NULL, 32840, 0),
    (3, 2, 201826, 3, '2018-01-01', NULL, 32810, 0),
    (4, 2, 4329847, 0, '2018-06-01', 11, 32827, 32906),
    (5, 3, 320128, 0, '2022-01-01', 12, 32827, 32899);

CREATE TABLE drug_exposure (drug_exposure_id, person_id, drug_concept_id, drug_source_concept_id,
    drug_exposure_start_date, drug_exposure_end_date, visit_occurrence_id, drug_source_value)
AS VALUES (10, 1, 1545958, 0, date '2021-02-01', date '2021-03-01', NULL::int, 'x'),
    (11, 3, 0, 0, '2021-02-01', NULL, NULL, 'Metformin 500 mg');

CREATE TABLE procedure_occurrence (procedure_occurrence_id, person_id, procedure_date,
    visit_occurrence_id) AS VALUES (10, 1, date '2021-01-02', 10), (11, 3, '2022-03-01', NULL);
CREATE TABLE cost (cost_event_id, cost_domain_id, total_paid, paid_by_payer, total_cost) AS VALUES
    (10, 'Visit', 900, 800, 1000), (10, 'Drug', NULL, 12.5, 20), (10, 'Procedure', 50, 0, 0),
    (11, 'Procedure', 70, 0, 0), (99, 'Procedure', 1, 0, 0);
