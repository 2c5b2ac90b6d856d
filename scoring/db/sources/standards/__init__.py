"""Our sources as queries on the tables of a standard data model: OMOP, or Tuva's input layer."""
