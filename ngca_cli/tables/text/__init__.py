"""Delimited text: its dialect, header and cells."""
