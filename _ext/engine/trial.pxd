cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector


cdef enum Origin:
    SEARCH  # the method's own proposal
    INITIAL
    RESAMPLE  # a leader of a noisy run, proposed again
    EXPLORED  # the engine's way out when the method only repeats itself
    CHECK  # the leader a second time, to see whether values vary
    # The rest are outside the sequence, and join the search whenever their values come.
    MIGRANT  # a variation made up for ask(wait=False), or a checkpoint's row of another search
    RETRY  # a string that raised in an earlier run; `lane` is that evaluation's number
    TOLD  # without being asked for
    KNOWN  # from the keyword


@cython.final
@cython.no_gc
cdef class Trial:
    cdef word* bits
    cdef word few_words[4]  # most strings need no block of their own
    cdef Py_ssize_t n_bits

    # The cheap constraints, the objectives (larger is better), then the costly constraints.
    # A rejected or failed string has only the first, and n_objectives is 0.
    cdef double* outputs
    cdef int n_outputs, n_cheap, n_objectives
    cdef double few_outputs[4]
    cdef double fitness  # the first objective, or -inf
    cdef double violation  # 0 if feasible, inf if failed

    cdef readonly Py_ssize_t serial  # its place in the order of proposals
    cdef Origin origin
    cdef bint done
    cdef bint repeated  # answered from the cache or by `original`, at no cost
    cdef Trial original
    cdef word key, check  # a 128-bit fingerprint of the bits
    cdef Py_ssize_t lane  # the search's own note of who asked
    cdef bint probing  # for the cheap constraints alone: never evaluated, cached or counted
    cdef Vector margins  # of a probe: every cheap constraint, however many there are

    cdef Trial blank(self)
    cdef int set_outputs(self, const double* outputs, int n_cheap, int n_objectives,
                         int n_outputs) except -1
    cdef int copy_outputs(self, Trial other) except -1
    cdef void fingerprint(self) noexcept
    cdef bint same_bits(self, Trial other) noexcept

    cdef inline double* objectives(self) noexcept:
        return self.outputs + self.n_cheap

    cdef inline bint failed(self) noexcept:
        return self.n_objectives == 0 and self.violation > 1.7976931348623157e308

    cdef inline bint is_news(self) noexcept:
        """Whether it cost an evaluation, being neither a repeat nor rejected."""
        return not self.repeated and (self.n_objectives > 0 or self.failed())

    cdef inline bint beats(self, Trial other) noexcept:
        """Less violation, then a better first objective."""
        if self.violation != other.violation:
            return self.violation < other.violation
        return self.fitness > other.fitness


cdef Trial new_trial(const word* bits, Py_ssize_t n_bits)
cdef list trials_from(const word[:, ::1] strings, Py_ssize_t n_bits)
