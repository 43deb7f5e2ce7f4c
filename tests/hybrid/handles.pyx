"""Python handles on the hybrid's models, whose methods only Cython can call."""

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector, int_vector
from bism._ext.engine.trial cimport Trial, new_trial
from bism._ext.hybrid.changes cimport Changes
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.hope cimport Hope
from bism._ext.hybrid.linkage_tree cimport linkage_masks
from bism._ext.hybrid.prospects cimport Prospects
from bism._ext.hybrid.signs cimport Signs

import numpy as np


cdef Trial trial_of(Variables variables, values, double output=0):
    cdef Trial trial = new_trial(NULL, variables.n_bits)
    for i, value in enumerate(values):
        variables.put(trial.bits, i, value)
    trial.set_outputs(&output, 0, 1, 1)
    return trial


cdef list values_of(Variables variables, const word* string):
    return [variables.get(string, i) for i in range(variables.count)]


def clusters(Variables variables, points):
    cdef Commons commons = Commons(variables, Random(np.random.default_rng(0)), False, False)
    cdef Vector masks = linkage_masks([trial_of(variables, point) for point in points], commons)
    return [
        values_of(variables, masks.words + <Py_ssize_t>start)
        for start in range(0, masks.size, variables.n_words)
    ]


def signs_climb(Py_ssize_t n_bits, links, sightings, start):
    """Returns the bits in conflict, and where the signs take `start`."""
    cdef Variables variables = Variables.of_bits(n_bits)
    cdef Signs signs = Signs(n_bits)
    cdef Trial trial = trial_of(variables, start)
    for bit, other in links:
        signs.link(bit, other)
    for string, bit, change in sightings:
        signs.observe(trial_of(variables, string), bit, change)
    signs.climb(trial.bits, Random(np.random.default_rng(0)))
    return set(signs.conflicts), values_of(variables, trial.bits)


def climb(Variables variables, function, start):
    """The points that prospects lead to, one at a time, until none is left."""
    cdef Trial trial, current = trial_of(variables, start)
    cdef Prospects prospects = Prospects(
        Changes(variables, current), Random(np.random.default_rng(0))
    )
    tried = []
    while (prospect := prospects.take(current.bits)) >= 0:
        trial = current.blank()
        prospects.make(prospect, trial.bits)
        tried.append(values_of(variables, trial.bits))
        gain = function(tried[len(tried) - 1]) - function(values_of(variables, current.bits))
        prospects.learn(prospect, current.bits, gain)
        if gain > 0:
            current = trial
            prospects.moved(1, True)
    return tried, values_of(variables, current.bits)


def hope_after(Variables variables, function, start, moves):
    """The point and its predicted value, after good moves that all began at `start`."""
    cdef Hope hope = Hope()
    cdef Trial outcome, base = trial_of(variables, start, function(start))
    cdef Vector moved = int_vector()
    hope.rest_at(base)
    for move in moves:
        outcome = trial_of(variables, move, function(move))
        variables.differing(base.bits, outcome.bits, moved)
        hope.add(base, outcome, moved, variables, False)
    return values_of(variables, hope.point.bits), hope.point.fitness
