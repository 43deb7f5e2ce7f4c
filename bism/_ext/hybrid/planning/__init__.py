"""The search of linear models under constraints."""
