"""Narrows a set of changes that the polynomial gets wrong to one missing term, by bisection."""

cimport cython
from libc.math cimport fabs

from bism._ext.core.arithmetic cimport pow
from bism._ext.core.bits cimport flip_bit
from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.changes cimport Changes
from bism._ext.hybrid.polynomials.polynomial cimport MOST_ORDER

cdef double LARGEST = 1e300  # sums of such values cannot overflow

cdef enum:
    FEW_NEIGHBOURS = 4  # they are tested first if the pool holds this many times as many


@cython.final
cdef class Hunt(Bisection):
    def __init__(self, Polynomial model, Vector changes, Trial witness, Py_ssize_t expected=0):
        cdef Py_ssize_t i
        Bisection.__init__(self, changes.copy())
        self.model, self.version, self.witness = model, model.version, witness
        self.found, self.low = int_vector(), min(1, changes.size - 1)
        self.expected = expected
        cdef int* pool = self.pool.ints
        for i in range(changes.size if expected else 0):
            if (<Vector>model.neighbours[model.changes.variable(pool[i])]).size:
                pool[i], pool[self.n_linked] = pool[self.n_linked], pool[i]
                self.n_linked += 1

    cdef Trial step(self, Trial outcome):
        """The next test, or None once `state` says how it ended."""
        if outcome is not None:
            # Another hunt may have caught the same term.
            if not comparable(outcome, self.model) or (
                self.version != self.model.version and not self.model.misses(self.witness)
            ):
                self.state = LOST
                return None
            self.version = self.model.version
            self.narrow(self.model.misses(outcome))
            if self.high == self.middle:
                self.witness = outcome
        return self.next_test()

    cdef Trial next_test(self):
        cdef Py_ssize_t i, n_neighbours = 0
        while self.ended() and self.high:
            if self.found.size == MOST_ORDER:
                self.state = TOO_DEEP
                return None
            self.found.push(self.culprit())
            self.high -= 1
            # Single changes are known to be right, so a term needs at least two.
            self.low = 0 if self.found.size == 1 and self.high else -1
            n_neighbours = self.neighbours_first()
            self.expected *= not n_neighbours
        if not self.high:
            self.state = CAUGHT
            return None
        if self.found.size < self.expected and self.high > max(1, self.n_linked):
            self.middle = self.likely_middle()
        elif self.low < 0:
            self.middle = 0
        elif 0 < FEW_NEIGHBOURS * n_neighbours < self.high:
            self.middle = n_neighbours
        elif self.found.size or self.low > 1 or self.high < 4:
            self.middle = (self.low + self.high) // 2
        else:  # a term's last change tends to come late
            self.middle = 2 * self.high // 3
        cdef Trial trial = self.model.changes.made(self.found)
        for i in range(self.middle):
            self.model.changes.make(trial.bits, self.pool.ints[i])
        return trial

    cdef Py_ssize_t likely_middle(self) noexcept:
        """The median place of the last change left, if the term is a new block as expected."""
        cdef double n_left = self.expected - self.found.size, span = self.high - self.n_linked
        cdef double below = pow(max(0, self.low - self.n_linked) / span, n_left)
        cdef double place = self.n_linked + span * pow((1 + below) / 2, 1 / n_left)
        return max(self.low + 1, min(<Py_ssize_t>(place + 0.5), self.high - 1))

    cdef Py_ssize_t neighbours_first(self) except -1:
        """Moves the newest change's known neighbours to the front of the pool, and counts them."""
        cdef Changes changes = self.model.changes
        cdef Py_ssize_t newest = changes.variable(self.found.ints[self.found.size - 1])
        cdef Vector neighbours = self.model.neighbours[newest]
        cdef int* pool = self.pool.ints
        cdef Py_ssize_t i, count = 0
        for i in range(0 if self.model.mostly_pairs() else self.high):
            if neighbours.holds(changes.variable(pool[i])):
                pool[i], pool[count] = pool[count], pool[i]
                count += 1
        return count


cdef Trial flipped(Trial base, Vector flips):
    cdef Trial trial = base.blank()
    cdef Py_ssize_t i
    for i in range(flips.size):
        flip_bit(trial.bits, flips.ints[i])
    return trial


cdef bint comparable(Trial trial, Polynomial model) noexcept:
    """Whether the trial has all its values, none is huge, and the model can place it."""
    cdef Py_ssize_t k
    for k in range(trial.n_outputs):
        if not fabs(trial.outputs[k]) < LARGEST:
            return False
    return trial.n_objectives > 0 and (model is None or model.covers(trial))
