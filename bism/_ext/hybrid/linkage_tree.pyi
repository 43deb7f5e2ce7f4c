"""Only Cython code can call this module."""
