"""A Gaussian process over discrete variables."""
