"""Means and covariances: their rank, whitening, and rows that are outlying or dependent."""
