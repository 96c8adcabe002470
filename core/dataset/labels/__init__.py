"""From labels as people write them to values on a scale."""
