"""An audit at one moment: a round's evidence and the decisions so far, scored."""
