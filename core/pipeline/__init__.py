"""One round: from images and labels to out-of-fold evidence and a model for new images."""
