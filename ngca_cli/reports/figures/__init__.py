"""A result as a figure. Only this folder imports Matplotlib."""
