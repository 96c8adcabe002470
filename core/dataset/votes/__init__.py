"""Labels that are votes, and their consensus."""
