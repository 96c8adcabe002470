"""How much label error a review removes, beside cleanlab."""
