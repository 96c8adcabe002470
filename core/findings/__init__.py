"""From out-of-fold evidence and decisions to findings, a queue and an estimate of what is left."""
