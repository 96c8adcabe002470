"""The workspace on disk: the table, the decision log, rounds and background jobs."""
