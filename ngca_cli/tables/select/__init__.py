"""Which columns and rows are data."""
