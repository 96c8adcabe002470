"""What holds of many labels together: how many are wrong, how far off they are, and how sure that is."""
