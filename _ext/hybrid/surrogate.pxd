cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.part cimport Job, Part
from bism._ext.hybrid.polynomials.guesses cimport Guesses
from bism._ext.hybrid.polynomials.hunt cimport Hunt
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial


@cython.final
cdef class Surrogate(Part):
    cdef Polynomial model
    cdef bint abandoned, loosening
    # A change is free once it is in the model alone, and a variable once one of its changes is.
    cdef Vector unmeasured, free_changes, free_variables, is_free
    cdef Py_ssize_t singles_out
    cdef Py_ssize_t triples_asked, triples_missed, triples_linked, too_deep
    cdef double single_sizes  # the sum of the single changes' effects
    cdef Py_ssize_t n_faint
    cdef Guesses guesses
    cdef Py_ssize_t n_blocks  # found whole, as expected
    cdef Py_ssize_t last_order, expected  # of a term that is a block of its own, or 0
    cdef list refutations  # outcomes that the model got wrong, from elsewhere
    cdef double weight  # of a random probe
    cdef Py_ssize_t streak, broad_streak  # right probes in a row at the most weight; over all bits
    cdef Py_ssize_t n_checks  # of other parts' strings, since the last that failed
    cdef bint trusted

    cdef Job start_probe(self)
    cdef Vector random_flips(self, Py_ssize_t count)
    cdef int set_free(self, Py_ssize_t change) except -1
    cdef int adopt_base(self, Trial trial) except -1
    cdef int judge_random(self, Trial outcome, Py_ssize_t weight) except -1
    cdef void expect(self, Hunt hunt) noexcept
    cdef int add_term(self, Trial witness, Vector term) except -1
    cdef int check(self, Trial trial) except -1
    cdef void post(self) noexcept
    cdef bint lacks_base(self) noexcept
    cdef bint is_in_blocks(self) noexcept
    cdef bint is_tangled(self) noexcept
    cdef bint is_sparse(self) noexcept
    cdef bint is_dense(self) noexcept
