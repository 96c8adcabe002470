"""One module per kind of label file. Each reads it as a `Table`, and writes it back with labels changed."""
