"""Following the user's files, so that decisions stay with their images."""
