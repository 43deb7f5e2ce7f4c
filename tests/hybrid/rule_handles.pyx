"""Runs each model of the search under rules on plain arrays, without a search around it."""

from libc.string cimport memcpy

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector, int_vector, real_vector
from bism._ext.engine.front cimport Front
from bism._ext.engine.trial cimport Trial, new_trial, trials_from
from bism._ext.hybrid.constraints.rows cimport Slots
from bism._ext.hybrid.constraints.rules cimport Rules
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.planning.core_search cimport CoreSearch
from bism._ext.hybrid.planning.plane cimport Plane
from bism._ext.hybrid.planning.program cimport Program
from bism._ext.hybrid.trading.kalman cimport Kalman

import numpy as np


cdef object point_of(Variables variables, Trial trial):
    return variables.indices(np.frombuffer(trial.packed, np.uint64)[None])[0]


cdef list trials_of(Variables variables, points):
    return trials_from(variables.pack(np.array(points, np.int64, ndmin=2)), variables.n_bits)


cdef Vector vector_of(values):
    cdef Vector vector = real_vector()
    for value in np.ravel(values):
        vector.push_real(value)
    return vector


def teach(Rules rules, constraints, points):
    """Shows the rules each point's outcome and answers their probes, which it counts."""
    cdef Trial trial, probe
    cdef double outputs[2]
    count = 0
    for trial in trials_of(rules.variables, points):
        outputs[0], outputs[1] = np.min(constraints(point_of(rules.variables, trial))), 0
        trial.set_outputs(outputs, 1, outputs[0] >= 0, 1 + (outputs[0] >= 0))
        rules.see(trial)
        probe = rules.next_probe()
        while probe is not None:
            probe.margins = vector_of(constraints(point_of(rules.variables, probe)))
            rules.take(probe)
            probe, count = rules.next_probe(), count + 1
    return count


def allowed(Rules rules, points):
    return [rules.allows((<Trial>trial).bits) for trial in trials_of(rules.variables, points)]


def mended(Rules rules, point, base):
    """None if it fails."""
    cdef Trial trial, start
    trial, start = trials_of(rules.variables, [point, base])
    if rules.mend(trial.bits, start.bits, rules.random):
        return point_of(rules.variables, trial)
    return None


def drawn(Rules rules):
    """None if it fails."""
    cdef Trial trial = new_trial(NULL, rules.variables.n_bits)
    return point_of(rules.variables, trial) if rules.draw(trial.bits) else None


def searched(origin, spans, const double[:, ::1] effects, Py_ssize_t beam, Random random):
    """For one objective: the relaxation's shares, the best choice or None, and if that is exact."""
    cdef Program program = Program(len(spans), 1)
    cdef Py_ssize_t i, count = effects.shape[0]
    cdef Variables variables = Variables.of_bits(count)
    cdef Front front = Front(1)
    program.origin, program.spans = vector_of(origin), vector_of(spans)
    for i in range(count):
        memcpy(program.add_change(i, 1), &effects[i, 0], 8 * program.width)
    cdef CoreSearch search = CoreSearch(program, variables, new_trial(NULL, count), front, beam)
    search.begin(Goal(), random)
    while not search.run(1):
        pass
    best = point_of(variables, front.members[0]) if front.members else None
    return [program.shares.reals[i] for i in range(count)], best, search.exact


def plane_values(Variables variables, points, values, others):
    """What the plane through these points predicts for the others, or None if there is none."""
    cdef Plane plane = None
    cdef Trial trial
    cdef double value
    cdef Py_ssize_t i
    for trial, value in zip(trials_of(variables, points), values):
        trial.set_outputs(&value, 0, 1, 1)
        plane = plane or Plane(Slots(variables), trial)
        plane.learn(trial)
        if plane.refuted:
            return None
    return [
        values[0] + sum([
            plane.effect(i, <word>points[0][i], <word>other[i], 0) for i in range(variables.count)
        ])
        for other in others
    ]


def filtered(Py_ssize_t count, double first_doubt, double drift, double noise, moves, changes):
    """Each item's mean and doubt, after moves that are lists of items, with ~i for a lost one."""
    cdef Kalman kalman = Kalman(count, first_doubt, drift, noise)
    cdef Vector items
    cdef Py_ssize_t i
    kalman.widen(1)
    for move, change in zip(moves, changes):
        items = int_vector()
        for item in move:
            items.push(item)
        kalman.update(0, items, change)
    return [(kalman.mean(0, i), kalman.doubt(0, i)) for i in range(count)]
