cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.part cimport Job, Part
from bism._ext.hybrid.polynomial cimport Polynomial


@cython.final
cdef class Surrogate(Part):
    cdef Polynomial model
    cdef bint abandoned, loosening
    # A change is free once it is in the model alone, and a variable once one of its changes is.
    cdef Vector unmeasured, free_changes, free_variables, is_free
    # A change that gains may complete a block, and so link variables that are otherwise apart.
    cdef Vector gaining
    cdef Py_ssize_t singles_out
    cdef Py_ssize_t triples_asked, triples_linked, too_deep
    cdef double single_sizes  # the sum of the single changes' effects
    cdef Py_ssize_t n_faint
    cdef list guesses  # small sets that may be terms: at SIBLINGS, and else by size
    cdef set guessed
    cdef Vector n_guesses, n_hits
    cdef Py_ssize_t pairs_swept
    cdef list refutations  # outcomes that the model got wrong, from elsewhere
    cdef double weight  # of a random probe
    cdef Py_ssize_t streak, broad_streak  # right probes in a row at the most weight; over all bits
    cdef bint trusted

    cdef Job start_probe(self)
    cdef Vector next_guess(self, int* kind)
    cdef Vector random_flips(self, Py_ssize_t count)
    cdef int set_free(self, Py_ssize_t change) except -1
    cdef int adopt_base(self, Trial trial) except -1
    cdef int judge_random(self, Trial outcome, Py_ssize_t weight) except -1
    cdef int add_term(self, Trial witness, Vector term) except -1
    cdef int guess(self, Vector flips, Py_ssize_t kind) except -1
    cdef int check(self, Trial trial) except -1
    cdef void post(self) noexcept
    cdef bint lacks_base(self) noexcept
    cdef bint is_in_blocks(self) noexcept
    cdef bint is_tangled(self) noexcept
    cdef bint is_sparse(self) noexcept
    cdef bint is_dense(self) noexcept
