"""The methods as a pymoo `Algorithm`, and pymoo's problems for `solve`."""

from bism.extras import needs_extra

with needs_extra("pymoo"):
    from bism.adapters.pymoo.algorithm import Algorithm
    from bism.adapters.pymoo.problems import as_problem

__all__ = ["Algorithm", "as_problem"]
