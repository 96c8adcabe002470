"""The noise model: how labels go wrong, how reviewers err, and the true label that follows from both."""
