"""Multiplies a regression's terms out into the polynomial that the solver searches."""

cimport cython

from bism._ext.core.vector cimport Vector, int_vector, real_vector
from bism._ext.hybrid.changes cimport UNCHANGED, Changes
from bism._ext.hybrid.polynomials.design cimport Design
from bism._ext.hybrid.polynomials.fit cimport Fit
from bism._ext.hybrid.polynomials.terms cimport LINKED, N_SUPPORTS, Term

cdef enum:
    MOST_PRODUCTS = 1 << 20  # bounds the time and memory; many levels can make them explode

# Of a term that is kept. A false one that links its variables would join the solver's pieces.
cdef double LEAST_CHANCE = 0.3, LEAST_CHANCE_TO_LINK = 0.97


cdef Polynomial polynomial_of(list fits, Trial near):
    """One fit for each output. A straight one keeps its units, so that 0 is still the limit."""
    cdef Expansion expansion = Expansion()
    cdef Trial base = near.blank()
    cdef Vector constants = real_vector(len(fits))
    cdef Py_ssize_t i, k
    cdef double unit, least
    cdef Fit fit
    cdef Term* term
    base.set_outputs(constants.reals, near.n_cheap, near.n_objectives, len(fits))
    expansion.design, expansion.chosen = (<Fit>fits[0]).design, int_vector()
    expansion.polynomial = Polynomial(expansion.design.variables, base)
    for k, fit in enumerate(fits):
        unit = fit.curve.deviation if fit.curve.straight else 1
        expansion.output = k
        expansion.constant = unit * fit.intercept + (fit.curve.mean if fit.curve.straight else 0)
        for i in range(fit.terms.count):
            term = fit.terms.at(i)
            least = LEAST_CHANCE if term.kind % N_SUPPORTS == LINKED else LEAST_CHANCE_TO_LINK
            if term.chance >= least and expansion.n_products < MOST_PRODUCTS:
                expansion.multiply(term.features, term.order, unit * term.coefficient)
        constants.reals[k] = expansion.constant
    base.set_outputs(constants.reals, near.n_cheap, near.n_objectives, len(fits))
    return expansion.polynomial


@cython.final
cdef class Expansion:
    cdef Design design
    cdef Polynomial polynomial
    cdef Vector chosen  # the changes of the product so far
    cdef Py_ssize_t output, n_products
    cdef double constant

    cdef int multiply(self, const int* features, Py_ssize_t count, double factor) except -1:
        """A feature is its value at the base, plus a step for each change that switches it."""
        if not factor or self.n_products >= 2 * MOST_PRODUCTS:
            return 0
        if not count:
            self.n_products += 1
            if self.chosen.size:
                self.polynomial.coefficients_of(self.chosen.copy())[self.output] += factor
            else:
                self.constant += factor
            return 0
        cdef Changes changes = self.polynomial.changes
        cdef Py_ssize_t variable = self.design.owners.ints[features[0]]
        cdef Py_ssize_t change, first = changes.to_level(variable, self.design.level(features[0]))
        cdef Py_ssize_t stop = first + 1
        cdef double here = self.design.absent.reals[features[0]]
        cdef double there = self.design.present.reals[features[0]]
        if first == UNCHANGED:
            first, stop = changes.first(variable), changes.first(variable + 1)
            here, there = there, here
        self.multiply(features + 1, count - 1, factor * here)
        for change in range(first, stop):
            self.chosen.push(change)
            self.multiply(features + 1, count - 1, factor * (there - here))
            self.chosen.size -= 1
        return 0
