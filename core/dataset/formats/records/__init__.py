"""JSON and JSON Lines: plain records, and what Hugging Face, FiftyOne, pandas and Label Studio write."""
