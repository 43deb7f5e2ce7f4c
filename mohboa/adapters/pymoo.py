"""The multiobjective methods as a pymoo `Algorithm`."""

from bism.adapters import pymoo as shared
from bism.extras import needs_extra
from mohboa.api import METHODS

with needs_extra("pymoo"):
    from pymoo.util.display.multi import MultiObjectiveOutput


class Algorithm(shared.Algorithm):
    """As `bism.adapters.pymoo.Algorithm`, for a problem with several objectives."""

    _methods = METHODS
    _output = MultiObjectiveOutput
