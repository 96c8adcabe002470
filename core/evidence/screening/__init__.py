"""What would mislead a round: unusual images, altered copies, and sources that memorised the labels."""
