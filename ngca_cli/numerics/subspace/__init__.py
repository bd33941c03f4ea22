"""The default route to the non-Gaussian subspace: propose, count, refine, and bound the error."""
