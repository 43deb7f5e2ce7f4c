"""The polynomial, the ways to learn it, and the annealer."""
