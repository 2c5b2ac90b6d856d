# Nightrounds' views as dbt sources. Put this file in your project's models folder, and select from
# {{ source('nightrounds', 'current_risk') }}.
#
# Materialize such models as tables. A view of yours on one of ours would block `nightrounds migrate`.
version: 2

sources:
  - name: nightrounds
    schema: reporting
    tables:
      - name: run_health
        description: One row per model. `dbt source freshness` fails once any has missed a night.
        config:
          loaded_at_query: select min(last_success_at) from reporting.run_health
          freshness:
            error_after: {count: 26, period: hour}
      - name: current_risk
        description: One row per patient and outcome that has a score.
        columns:
          - name: score_id
            data_tests: [unique, not_null]
          - name: probability
            data_tests: [not_null]
      - name: not_scored
        description: One row per patient and outcome that has no score, with the reason.
        columns:
          - name: reason
            data_tests: [not_null]
      - name: patient_conditions
        description: One row per patient and condition, with its evidence.
      - name: outreach
        description: One row per patient and thing to act on.
