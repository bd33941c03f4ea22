"""Silin and Spokoiny: confidence sets for principal subspaces."""
