"""Sending work out as Label Studio tasks, and taking answers back from any label file."""
