"""Searches each one-hot group of bits as one variable with a value for each bit.

No single bit of such a group can change, so no model of the bits could be measured. Of the new
variables every change is allowed, and all the hybrid's parts work as they do without constraints.
"""

cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport int_vector
from bism._ext.engine.trial cimport new_trial
from bism._ext.hybrid.constraints.rows cimport Cell, Row, excess

cdef enum:
    UNGROUPED = -1


@cython.final
cdef class Recoding:
    cdef list propose(self):
        cdef list proposals = self.search.propose(), trials = []
        cdef Trial own, trial
        cdef Py_ssize_t i, first
        cdef word value
        for own in proposals:
            self.inner.canonical(own.bits)
            trial = new_trial(NULL, self.outer.n_bits)
            for i in range(self.inner.count):
                first, value = self.starts.ints[i], self.inner.get(own.bits, i)
                if self.starts.ints[i + 1] == first + 1:
                    self.outer.put(trial.bits, self.members.ints[first], value)
                else:
                    self.outer.put(trial.bits, self.members.ints[first + value], 1)
            trial.probing, self.pending[trial] = own.probing, own
            trials.append(trial)
        return trials

    cdef bint absorb(self, Trial trial) except -1:
        """Returns false if the string is not one of its own."""
        cdef Trial own = self.pending.pop(trial, None)
        if own is not None:
            self.search.absorb(finished(own, trial))
        return own is not None

    cdef int welcome(self, Trial trial) except -1:
        cdef Trial own = new_trial(NULL, self.inner.n_bits)
        cdef Py_ssize_t i, place, first, stop, ones
        for i in range(self.inner.count):
            first, stop, ones = self.starts.ints[i], self.starts.ints[i + 1], 0
            if stop == first + 1:
                self.inner.put(own.bits, i, self.outer.get(trial.bits, self.members.ints[first]))
                continue
            for place in range(first, stop):
                if self.outer.get(trial.bits, self.members.ints[place]):
                    self.inner.put(own.bits, i, place - first)
                    ones += 1
            if ones != 1:
                self.refuted |= trial.n_objectives > 0 and trial.violation == 0
                return 0
        return self.search.welcome(finished(own, trial))


cdef Trial finished(Trial own, Trial trial):
    own.copy_outputs(trial)
    own.fingerprint()
    own.serial, own.origin, own.margins = trial.serial, trial.origin, trial.margins
    own.done, own.repeated = True, trial.repeated
    return own


cdef Recoding recoding_for(Rows rows):
    cdef Variables variables = rows.variables
    cdef Vector groups = int_vector()  # by variable: its row
    cdef Py_ssize_t i, index, place
    cdef Row* row
    while groups.size < variables.count:
        groups.push(UNGROUPED)
    for index in range(0 if variables.n_subsets else rows.count):
        row = rows.row(index)
        for place in range(row.first, row.stop if is_one_hot(rows, row) else 0):
            if groups.ints[rows.cell(place).variable] != UNGROUPED:
                return None
            groups.ints[rows.cell(place).variable] = index
    cdef Recoding recoding = Recoding()
    recoding.outer, recoding.pending = variables, {}
    recoding.starts, recoding.members = int_vector(1), int_vector()
    sizes, ordered = [], []
    for i in range(variables.count):
        if groups.ints[i] == UNGROUPED:
            recoding.members.push(i)
            sizes.append(variables.size(i))
        else:
            row = rows.row(groups.ints[i])
            if rows.cell(row.first).variable != i:
                continue
            for place in range(row.first, row.stop):
                recoding.members.push(rows.cell(place).variable)
            sizes.append(row.stop - row.first)
        ordered.append(variables.ordered(i))
        recoding.starts.push(recoding.members.size)
    if len(sizes) == variables.count:
        return None
    recoding.inner = Variables(sizes, ordered)
    return recoding


cdef bint is_one_hot(Rows rows, Row* row) noexcept:
    cdef Row tried = row[0]
    cdef Py_ssize_t place, ones
    cdef double step, first_step = 0, empty = 0  # the load that a 1 adds, and that with none
    cdef Cell* cell
    for place in range(row.first, row.stop):
        cell = rows.cell(place)
        step = cell.coefficient if rows.slots.value(cell.slot) else -cell.coefficient
        empty += 0 if rows.slots.value(cell.slot) else cell.coefficient
        first_step = first_step or step
        if rows.variables.size(cell.variable) != 2 or step != first_step:
            return False
    for ones in range(3):
        tried.load = empty + ones * first_step
        if (excess(&tried) == 0) != (ones == 1):
            return False
    return row.stop - row.first > 1
