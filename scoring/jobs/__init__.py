"""The jobs behind the commands. They return summaries and print nothing."""
