"""One training loop for every method, on cached features or on the images themselves."""
