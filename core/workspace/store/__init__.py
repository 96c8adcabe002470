"""What a workspace keeps: its database, the log of decisions, the table and the rounds."""
