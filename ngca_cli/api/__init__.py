"""The public analyses as functions: a record of options gives each its keywords, and `plot` adds a report."""
