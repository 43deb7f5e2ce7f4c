"""Multiobjective optimization of black-box functions of bit strings."""
