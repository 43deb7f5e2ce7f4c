"""An Optuna sampler. `sampler` faces Optuna, `history` reads the study, and `search` proposes."""

from bism.extras import needs_extra

with needs_extra("optuna"):
    from bism.adapters.optuna.sampler import Sampler

__all__ = ["Sampler"]
