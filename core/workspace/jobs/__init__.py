"""Long work that any process can watch and cancel."""
