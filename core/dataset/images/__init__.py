"""The images themselves: decoding, copies, and embeddings that stand in for them."""
