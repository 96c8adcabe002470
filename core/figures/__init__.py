"""Plotly figures for the app, the notebooks and the report: pure functions from arrays and tables."""
