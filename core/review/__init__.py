"""What a reviewer sees and does, for any front end: cards, the gallery, bulk decisions and saving."""
