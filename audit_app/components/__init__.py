"""Plain JavaScript and CSS components, and the Python that mounts them."""
