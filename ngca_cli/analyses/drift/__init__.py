"""`drift`: from two tables to a list of changes in their own units."""
