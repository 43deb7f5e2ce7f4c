"""Evaluation away from the calling thread: local processes, executors and Dask."""
