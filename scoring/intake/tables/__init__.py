"""CSV, Excel and Parquet files, as frames of a source table's columns."""
