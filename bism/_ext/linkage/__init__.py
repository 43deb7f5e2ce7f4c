"""The simultaneity matrix and its partition."""
