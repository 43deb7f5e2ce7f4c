"""Pictures of results, models and profiles. Each function returns a matplotlib figure.

They need the "plot" extra, and leave pyplot's state alone. Each draws in `ax` if it is given. A
picture with several panels divides that axes, or takes a list with one for each panel.
"""

from bism.extras import needs_extra

with needs_extra("plot"):
    from bism.plots.models import generations, matrix, network
    from bism.plots.runs import convergence, profile
    from bism.plots.variables import importance, interactions, values

__all__ = [
    "convergence",
    "generations",
    "importance",
    "interactions",
    "matrix",
    "network",
    "profile",
    "values",
]
