"""Multiobjective optimization of black-box functions of discrete variables."""

from typing import TYPE_CHECKING

from bism._lazy import lazy_names

if TYPE_CHECKING:
    from bism._ext.spaces.counting import Bits as Bits
    from bism.bisection import bisect as bisect
    from bism.constrained import Constrained as Constrained
    from bism.engine.optimizer import last_result as last_result
    from bism.engine.reading import read_checkpoint as read_checkpoint
    from bism.problem import Problem as Problem
    from bism.spaces import Array as Array
    from bism.spaces import Choice as Choice
    from bism.spaces import Ordered as Ordered
    from bism.spaces import Subset as Subset
    from mohboa import problems as problems
    from mohboa import profiling as profiling
    from mohboa.api import maximize as maximize
    from mohboa.api import minimize as minimize
    from mohboa.api import optimize as optimize
    from mohboa.api import solve as solve
    from mohboa.clustered import MOHBOA as MOHBOA
    from mohboa.hybrid import Hybrid as Hybrid
    from mohboa.result import Result as Result
else:
    __getattr__, __dir__, __all__ = lazy_names(
        __name__,
        {
            "bism.bisection": ["bisect"],
            "bism.constrained": ["Constrained"],
            "bism.engine.optimizer": ["last_result"],
            "bism.engine.reading": ["read_checkpoint"],
            "bism.problem": ["Problem"],
            "bism.spaces": ["Array", "Choice", "Ordered", "Subset"],
            "bism._ext.spaces.counting": ["Bits"],
            "mohboa.hybrid": ["Hybrid"],
            "mohboa.api": ["maximize", "minimize", "optimize", "solve"],
            "mohboa.clustered": ["MOHBOA"],
            "mohboa.problems": ["problems"],
            "mohboa.profiling": ["profiling"],
            "mohboa.result": ["Result"],
        },
    )
