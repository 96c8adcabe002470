"""The sample: bananas from green to brown, drawn by a seeded generator, with planted label errors."""
