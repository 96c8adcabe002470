"""Whether what is said after an audit is true: its outcome, its check of a batch, its training targets."""
