"""People's labels for images that a data set already has, from any table that could be a label file."""
