"""Checks and figures for a CUDA card."""
