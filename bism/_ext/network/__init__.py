"""Learning, sampling and scoring Bayesian networks."""
