"""Finding each row's image file."""
