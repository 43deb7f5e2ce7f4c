"""The default method."""

from bism.methods.hybrid import HybridSearch
from mohboa.optimizer import MultiObjective
from mohboa.result import Result


class Hybrid(HybridSearch[Result], MultiObjective):
    """`bism.Hybrid`'s parts, with each job following a random weighted sum of the objectives."""
