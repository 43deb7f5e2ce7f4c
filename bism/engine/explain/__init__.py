"""Which variables matter, from a run's evaluations. Nothing here steers a search."""
