"""Tan and Vershynin: the test matrices Φ and Ψ, their thresholds, and Algorithm 1."""
