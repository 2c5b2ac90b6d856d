# Postgres, a migration step and the scheduler. See docs/runbook.md.
x-nightrounds: &nightrounds
  build: .
  environment:
    NIGHTROUNDS_DATABASE_URL: postgresql://nightrounds@postgres/nightrounds
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to a password of your choice}
    NIGHTROUNDS_TIME_ZONE: ${NIGHTROUNDS_TIME_ZONE:-UTC}
    NIGHTROUNDS_SCHEDULE: ${NIGHTROUNDS_SCHEDULE:-}
  cap_drop: [ALL]

services:
  postgres:
    image: postgres:18
    user: postgres
    restart: unless-stopped
    # A failed statement and its error can quote patient data, so neither is logged.
    command: -c log_min_messages=log -c log_min_error_statement=panic -c log_error_verbosity=terse
      -c shared_buffers=256MB -c work_mem=64MB -c max_wal_size=2GB -c search_path=public
    environment:
      POSTGRES_DB: nightrounds
      POSTGRES_USER: nightrounds
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to a password of your choice}
    ports:
      - "127.0.0.1:${POSTGRES_PORT:-5432}:5432"
    shm_size: 1gb
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=nightrounds"]
      interval: 5s
      retries: 12

  migrate:
    <<: *nightrounds
    command: migrate
    depends_on:
      postgres:
        condition: service_healthy

  scheduler:
    <<: *nightrounds
    command: schedule
    init: true
    restart: unless-stopped
    # Long enough for the batches under way to be stored.
    stop_grace_period: 70s
    depends_on:
      migrate:
        condition: service_completed_successfully

volumes:
  postgres:
