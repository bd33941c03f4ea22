"""Passes over blocks of rows, on threads or a cluster."""
