"""Ordinal Audit: find and fix wrong ordered image labels."""
