"""One file a command: open a table, run the numerics, and build the result."""
