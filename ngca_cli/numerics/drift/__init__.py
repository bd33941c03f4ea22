"""Two tables compared, by probes that are blind to which table a row is in."""
