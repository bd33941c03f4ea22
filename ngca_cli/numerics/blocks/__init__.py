"""Blocks of rows, summaries of them that merge, samples and threads."""
