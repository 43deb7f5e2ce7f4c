"""The optimizers for one objective, and the population that the generational ones share."""
