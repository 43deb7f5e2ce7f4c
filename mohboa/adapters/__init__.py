"""Bridges to pymoo and Optuna for several objectives. Each module imports its own library."""
