"""An Optuna sampler for studies with several objectives."""

from bism.adapters import optuna as shared
from mohboa.api import METHODS


class Sampler(shared.Sampler):
    """As `bism.adapters.optuna.Sampler`, for a study with one objective or several."""

    _several_methods = METHODS
