"""Rows out, atomically."""
