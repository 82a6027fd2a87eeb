"""Matplotlib figures of results, for notebooks and for the report."""
