"""Python handles on the hybrid's models, whose methods only Cython can call."""

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector, counting, int_vector
from bism._ext.engine.front cimport Front
from bism._ext.engine.trial cimport Trial, new_trial
from bism._ext.hybrid.changes cimport Changes
from bism._ext.hybrid.climbing.hope cimport Hope
from bism._ext.hybrid.climbing.linkage_tree cimport linkage_masks
from bism._ext.hybrid.climbing.prospects cimport Prospects
from bism._ext.hybrid.climbing.signs cimport Signs
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.polynomials.annealer cimport Annealer
from bism._ext.hybrid.polynomials.design cimport Design
from bism._ext.hybrid.polynomials.estimate cimport polynomial_of
from bism._ext.hybrid.polynomials.fit cimport Fit
from bism._ext.hybrid.polynomials.hunt cimport Hunt
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial
from bism._ext.hybrid.polynomials.terms cimport Term
from bism._ext.workspace cimport Workspace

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


cdef Polynomial polynomial_from(Variables variables, function, base, terms):
    """Measures each term, a list of (variable, level), at the point that it makes."""
    cdef Polynomial model = Polynomial(variables, trial_of(variables, base, function(base)))
    cdef Vector changes
    for term in terms:
        changes = changes_of(model, term)
        model.fit(evaluated(variables, function, model.changes.made(changes)), changes)
    return model


cdef Vector changes_of(Polynomial model, term):
    cdef Vector changes = int_vector()
    for variable, level in term:
        changes.push(model.changes.to_level(variable, level))
    return changes


cdef Trial evaluated(Variables variables, function, Trial trial):
    values = values_of(variables, trial.bits)
    return trial_of(variables, values, function(values))


def polynomial_misses(Variables variables, function, base, terms, points):
    cdef Polynomial model = polynomial_from(variables, function, base, terms)
    return [model.misses(trial_of(variables, point, function(point))) for point in points]


def hunted(Variables variables, function, base, terms, probe):
    """The variables of the term that a hunt finds in the probe's changes, and its tests."""
    cdef Polynomial model = polynomial_from(variables, function, base, terms)
    cdef Vector changes = changes_of(model, probe)
    cdef Hunt hunt = Hunt(
        model, changes, evaluated(variables, function, model.changes.made(changes))
    )
    cdef Trial test = hunt.step(None)
    n_tests = 0
    while test is not None:
        n_tests += 1
        test = hunt.step(evaluated(variables, function, test))
    return {model.changes.variable(hunt.found.ints[i]) for i in range(hunt.found.size)}, n_tests


def annealed(Variables variables, function, base, terms):
    """The best point of 40 runs, and its predicted value."""
    cdef Polynomial model = polynomial_from(variables, function, base, terms)
    cdef Front front = Front(10)
    front.offer(model.base)
    cdef Annealer annealer = Annealer(
        model, counting(model.changes.count), front, Random(np.random.default_rng(0))
    )
    for _run in range(40):
        annealer.begin(Goal(), 20)
        while not annealer.run(1000):
            pass
    cdef Trial best = front.members[0]
    return values_of(variables, best.bits), best.fitness


def fitted(Variables variables, points, values, bint straight=False):
    """Fits in rounds. Gives the variance explained, each term's coefficient, and the polynomial.

    A term is a tuple of (variable, level), and the polynomial is given by its value at each point.
    """
    cdef Design design = Design(variables)
    cdef Fit fit = Fit(design, straight)
    cdef Trial trial
    cdef Term term
    for point, value in zip(points, values):
        trial = trial_of(variables, point)
        design.add(trial.bits)
        fit.curve.values.push_real(value)
        if design.n_added % 128 == 0:
            design.settle()
            fit.begin()
            while not fit.run(10000, Workspace("regression")):
                pass
    terms = {}
    for i in range(fit.terms.count):
        term = fit.terms.at(i)[0]
        if term.chance > 0.5:
            features = sorted([term.features[j] for j in range(term.order)])
            key = tuple([(design.owners.ints[f], design.level(f)) for f in features])
            terms[key] = term.coefficient
    cdef Polynomial model = polynomial_of([fit], trial)
    predictions = []
    for point in points:
        model.misses(trial_of(variables, point))
        predictions.append(-model.residuals.reals[0])
    return fit.explained, terms, np.array(predictions)
