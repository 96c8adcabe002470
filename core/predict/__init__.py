"""The audit's model on images that were not in the audit: their `labels`, or a `check` of given ones."""
