"""The pieces that pages are assembled from."""
