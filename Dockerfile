FROM python:3.12-slim

# Name torch's index of CPU builds here to leave out several gigabytes of CUDA libraries.
ARG PIP_EXTRA_INDEX_URL

COPY pyproject.toml README.md /source/
COPY scoring /source/scoring
COPY migrations /source/migrations
COPY sql /source/sql
RUN pip install --no-cache-dir torch==2.13.0 /source \
    && useradd --uid 10001 --create-home nightrounds

USER 10001
WORKDIR /home/nightrounds
ENTRYPOINT ["nightrounds"]
CMD ["schedule"]
