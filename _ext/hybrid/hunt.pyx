"""Narrows a set of flips that the polynomial gets wrong to one missing term, by bisection."""

cimport cython
from libc.math cimport fabs

from bism._ext.core.bits cimport flip_bit
from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.polynomial cimport MOST_ORDER

cdef double LARGEST = 1e300  # sums of such values cannot overflow


@cython.final
cdef class Hunt:
    """It ends with `caught` and the term in `found`, with `too_deep`, or with neither."""

    cdef Trial step(self, Trial outcome):
        if outcome is not None:
            if not comparable(outcome, self.model):
                return None
            if self.version != self.model.version:  # another hunt may have caught the same term
                self.version = self.model.version
                if not self.model.misses(self.witness):
                    return None
            if self.model.misses(outcome):
                self.high, self.witness = self.middle, outcome
            else:
                self.low = self.middle
        return self.next_test()

    cdef Trial next_test(self):
        cdef Py_ssize_t i, n_neighbours = 0
        while self.high == self.low + 1 and self.high:
            if self.found.size == MOST_ORDER:
                self.too_deep = True
                return None
            self.high -= 1
            self.found.push(self.pool.ints[self.high])
            # Single flips are known to be exact, so a term needs at least two bits.
            self.low = 0 if self.found.size == 1 and self.high else -1
            n_neighbours = self.neighbours_first()
        if not self.high:
            self.caught = True
            return None
        if self.low < 0:
            self.middle = 0
        elif 0 < 4 * n_neighbours < self.high:
            self.middle = n_neighbours
        elif self.found.size or self.low > 1 or self.high < 4:
            self.middle = (self.low + self.high) // 2
        else:  # a term's last bit tends to come late
            self.middle = 2 * self.high // 3
        cdef Trial trial = flipped(self.model.base, self.found)
        for i in range(self.middle):
            flip_bit(trial.bits, self.pool.ints[i])
        return trial

    cdef Py_ssize_t neighbours_first(self) except -1:
        """Moves the newest bit's known neighbours to the front of the pool, and counts them."""
        cdef Vector neighbours = self.model.neighbours[self.found.ints[self.found.size - 1]]
        cdef int* pool = self.pool.ints
        cdef Py_ssize_t i, count = 0
        for i in range(0 if self.model.mostly_pairs() else self.high):
            if neighbours.holds(pool[i]):
                pool[i], pool[count] = pool[count], pool[i]
                count += 1
        return count


cdef Hunt new_hunt(Polynomial model, Vector flips, Trial witness):
    cdef Hunt hunt = Hunt()
    hunt.model, hunt.version, hunt.witness = model, model.version, witness
    hunt.found, hunt.pool = int_vector(), flips.copy()
    hunt.low, hunt.high = min(1, flips.size - 1), flips.size
    return hunt


cdef Trial flipped(Trial base, Vector flips):
    cdef Trial trial = base.blank()
    cdef Py_ssize_t i
    for i in range(flips.size):
        flip_bit(trial.bits, flips.ints[i])
    return trial


cdef bint comparable(Trial trial, Polynomial model) noexcept:
    """Whether the trial has all its values, and none is huge."""
    cdef Py_ssize_t k
    for k in range(trial.n_outputs):
        if not fabs(trial.outputs[k]) < LARGEST:
            return False
    return trial.n_objectives > 0 and (model is None or trial.n_outputs == model.width)
