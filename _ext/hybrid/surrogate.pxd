cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.part cimport Job, Part
from bism._ext.hybrid.polynomial cimport Polynomial


@cython.final
cdef class Surrogate(Part):
    cdef Polynomial model
    cdef bint abandoned, loosening
    cdef Vector unmeasured, free_bits  # a bit is free once its single flip is in the model
    cdef Py_ssize_t singles_out
    cdef Py_ssize_t triples_asked, triples_linked, too_deep
    cdef list guesses  # small sets that may be terms, by size
    cdef set guessed
    cdef Vector n_guesses, n_hits  # by size
    cdef Py_ssize_t pairs_swept
    cdef list refutations  # outcomes that the model got wrong, from elsewhere
    cdef double weight  # of a random probe
    cdef Py_ssize_t streak, broad_streak  # right probes in a row at the most weight; over all bits
    cdef bint trusted

    cdef Job start_probe(self)
    cdef Vector next_guess(self)
    cdef Vector random_flips(self, Py_ssize_t count)
    cdef int adopt_base(self, Trial trial) except -1
    cdef int judge_random(self, Trial outcome, Py_ssize_t weight) except -1
    cdef int add_term(self, Trial witness, Vector term) except -1
    cdef int guess(self, Vector flips) except -1
    cdef int check(self, Trial trial) except -1
    cdef void post(self) noexcept
    cdef bint lacks_base(self) noexcept
    cdef bint is_sparse(self) noexcept
    cdef bint is_dense(self) noexcept
