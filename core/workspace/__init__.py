"""An audit's folder: what is stored, following the user's files, and jobs."""
