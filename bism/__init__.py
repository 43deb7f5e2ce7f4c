"""Optimize black-box functions of discrete variables by learning which belong together."""

from typing import TYPE_CHECKING

from bism._lazy import lazy_names

if TYPE_CHECKING:
    from bism import problems as problems
    from bism import profiling as profiling
    from bism._ext.popcount import simd_body as simd_body
    from bism._ext.population import Population as Population
    from bism._ext.spaces.counting import Bits as Bits
    from bism.api import maximize as maximize
    from bism.api import minimize as minimize
    from bism.api import solve as solve
    from bism.bisection import Bisection as Bisection
    from bism.bisection import bisect as bisect
    from bism.constrained import Constrained as Constrained
    from bism.engine.optimizer import last_result as last_result
    from bism.engine.reading import read_checkpoint as read_checkpoint
    from bism.engine.result import Result as Result
    from bism.linkage import building_blocks as building_blocks
    from bism.linkage import partition as partition
    from bism.linkage import simultaneity_matrix as simultaneity_matrix
    from bism.measuring import ModelBuild as ModelBuild
    from bism.measuring import measure as measure
    from bism.methods.bism import BISM as BISM
    from bism.methods.hboa import HBOA as HBOA
    from bism.methods.hybrid import Hybrid as Hybrid
    from bism.network import Network as Network
    from bism.network import learn_network as learn_network
    from bism.problem import Problem as Problem
    from bism.spaces import Array as Array
    from bism.spaces import Choice as Choice
    from bism.spaces import Ordered as Ordered
    from bism.spaces import Subset as Subset
else:
    __getattr__, __dir__, __all__ = lazy_names(
        __name__,
        {
            "bism._ext.popcount": ["simd_body"],
            "bism._ext.population": ["Population"],
            "bism.api": ["maximize", "minimize", "solve"],
            "bism.bisection": ["Bisection", "bisect"],
            "bism.constrained": ["Constrained"],
            "bism.engine.optimizer": ["last_result"],
            "bism.engine.reading": ["read_checkpoint"],
            "bism.engine.result": ["Result"],
            "bism.linkage": ["building_blocks", "partition", "simultaneity_matrix"],
            "bism.measuring": ["ModelBuild", "measure"],
            "bism.methods.bism": ["BISM"],
            "bism.methods.hboa": ["HBOA"],
            "bism.network": ["Network", "learn_network"],
            "bism.methods.hybrid": ["Hybrid"],
            "bism.problem": ["Problem"],
            "bism.spaces": ["Array", "Choice", "Ordered", "Subset"],
            "bism._ext.spaces.counting": ["Bits"],
            "bism.problems": ["problems"],
            "bism.profiling": ["profiling"],
        },
    )
