"""Both papers' experiments, one module for each figure. Run `python -m bench.papers --help`."""
