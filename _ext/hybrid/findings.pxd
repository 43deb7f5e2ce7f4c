cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial

# Errors of an estimate: one that is worth a full search, and one that is only the floats' rounding.
cdef double SETTLED, EXACT


@cython.final
cdef class Findings:
    # From the scheduler.
    cdef Py_ssize_t proposed  # strings, by all parts
    cdef bint model_leads  # a part that FITS, earlier in the registry, claims the lead

    # From the walk.
    cdef bint opened  # its first climb is over, so the others may begin
    cdef Py_ssize_t gains  # its moves that improved
    cdef double noise, signal  # the mean change of a repeat and of a flip, in a noisy run

    # From the surrogate.
    cdef Polynomial model
    cdef Vector free_changes  # those that the model knows
    cdef bint trusted, abandoned
    cdef Py_ssize_t checked  # strings in a row that the model got right, once that says enough
    cdef bint crowded  # most random triples of changes interact
    cdef bint nested  # its terms form blocks, but so many that the hierarchy should go first
    cdef bint tangled  # its terms overlap, where the regression needs fewer strings than hunts

    # From the regression.
    cdef bint estimating  # its turn has begun and is not over
    cdef bint pairs_explain  # most of the function lies in a few interactions, unlike a penalty
    cdef bint stalled  # it explains most of the function, and a hierarchy may be the rest
    cdef Polynomial estimate  # its objectives are in units of its own
    cdef double estimate_error  # the share of their variance that it leaves unexplained
    cdef Py_ssize_t estimate_strings  # that it was fitted to

    # From the trades.
    cdef bint cliff  # the best strings lie next to a penalty, of which random strings say little

    # From the hierarchy.
    cdef Py_ssize_t rounds  # that it has finished
    cdef bint variables_group  # in the latest round, the bottom level did
    cdef list blocks  # the bottom level's latest groups
    cdef bint was_patient  # it has finished a round in which only some variables had to group
    # If only some variables group: those. It then works on them, and the regression on the others.
    cdef Vector in_blocks
