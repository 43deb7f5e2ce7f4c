"""Writes a model of the function, around one evaluated string, as a program under the rules."""

cimport cython
from libc.math cimport INFINITY

from bism._ext.core.bits cimport get_bit, words_for
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport counting, int_vector, real_vector, word_vector
from bism._ext.hybrid.changes cimport UNCHANGED, Changes
from bism._ext.hybrid.constraints.rows cimport Cell, Row

cdef enum:
    MOST_ENTRIES = 1 << 19  # in the simplex table, so that one solution takes well under a second


@cython.final
cdef class Framing:
    def __init__(self, Rows rows, Trial base):
        self.rows, self.base, self.whole = rows, base, True
        self.variables, self.values, self.effects = int_vector(), word_vector(), real_vector()

    cdef double* add(self, Py_ssize_t variable, word value) except NULL:
        """Returns the change's effects, all zero, to be filled in."""
        self.variables.push(variable)
        self.values.resize(self.variables.size)
        self.values.words[self.values.size - 1] = value
        self.effects.resize(self.effects.size + self.base.n_outputs)
        return self.effects.reals + self.effects.size - self.base.n_outputs

    cdef int read_plane(self, Plane plane) except -1:
        cdef Variables variables = self.rows.variables
        cdef Py_ssize_t i, k, level
        cdef word old, new
        cdef double* effects
        for i in range(variables.count):
            old = variables.get(self.base.bits, i)
            self.whole &= <word>variables.n_levels(i) == variables.size(i)
            for level in range(variables.n_levels(i)):
                new = variables.level_value(i, level)
                if new != old:
                    effects = self.add(i, new) + self.base.n_cheap
                    for k in range(min(plane.n_outputs, self.base.n_outputs - self.base.n_cheap)):
                        effects[k] = plane.effect(i, old, new, k)
        return 0

    cdef int read_polynomial(self, Polynomial model, Vector known, Random random) except -1:
        """Takes random variables of which no two share a term, since their effects add up."""
        cdef Changes changes = model.changes
        cdef Variables variables = changes.variables
        cdef Vector order = counting(variables.count), barred = int_vector(variables.count), near
        cdef Vector marks = word_vector(words_for(changes.count))
        cdef Vector usable = int_vector(changes.count)
        cdef Py_ssize_t i, j, variable, held, change
        cdef double* effects
        if not changes.read(self.base.bits, marks.words):
            return 0
        for i in range(known.size):
            usable.ints[known.ints[i]] = True
        random.shuffle(order.ints, order.size)
        self.whole = model.order < 2
        for i in range(order.size):
            variable = order.ints[i]
            held = changes.held(self.base.bits, variable)
            if barred.ints[variable] or (held != UNCHANGED and not usable.ints[held]):
                continue
            near = model.neighbours[variable]
            for j in range(near.size):
                barred.ints[near.ints[j]] = True
            for change in range(changes.first(variable), changes.first(variable + 1)):
                if not usable.ints[change]:
                    continue
                if change == held:
                    effects = self.add(variable, variables.get(model.base.bits, variable))
                else:
                    effects = self.add(variable, (
                        1 - variables.get(model.base.bits, variable) if variables.binary
                        else changes.values.words[change]
                    ))
                    self.add_slope(model, marks.words, change, 1, effects)
                if held != UNCHANGED:
                    self.add_slope(model, marks.words, held, -1, effects)
        return 0

    cdef int add_slope(self, Polynomial model, const word* marks, Py_ssize_t change, double sign,
                       double* effects) except -1:
        """Adds the terms of a change whose other members are all marked."""
        cdef Vector terms = model.terms_of[change]
        cdef Py_ssize_t i, j, k, term
        for i in range(terms.size):
            term = terms.ints[i]
            for j in range(model.starts.ints[term], model.starts.ints[term + 1]):
                if model.members.ints[j] != change and not get_bit(marks, model.members.ints[j]):
                    break
            else:
                for k in range(min(model.width, self.base.n_outputs)):
                    effects[k] += sign * model.coefficients.reals[term * model.width + k]
        self.work += 8 + 2 * terms.size
        return 0

    cdef Program program(self, bint with_cheap):
        """None if it would be too large.

        Its limits are the constraints among the outputs, then the rules' rows, and then one for
        each variable with several changes, of which only one can be made.
        """
        cdef Trial base = self.base
        cdef Vector outputs = int_vector(), own_limits = int_vector()
        cdef Py_ssize_t i, k, count, n = self.variables.size
        cdef double* effects
        for k in range(0 if with_cheap else base.n_cheap, base.n_outputs):
            if not base.n_cheap <= k < base.n_cheap + base.n_objectives:
                outputs.push(k)
        count = outputs.size + self.rows.count
        for i in range(n):
            if i and self.variables.ints[i - 1] == self.variables.ints[i]:
                own_limits.push(own_limits.ints[i - 1])
            elif i + 1 < n and self.variables.ints[i + 1] == self.variables.ints[i]:
                own_limits.push(count)
                count += 1
            else:
                own_limits.push(-1)
        if not n or count * (n + count) > MOST_ENTRIES:
            return None
        cdef Program program = Program(count, base.n_objectives)
        for k in range(outputs.size):
            program.origin.reals[k] = base.outputs[outputs.ints[k]]
        for k in range(base.n_objectives):
            program.origin.reals[count + k] = base.objectives()[k]
        for i in range(n):
            effects = program.add_change(self.variables.ints[i], self.values.words[i])
            for k in range(outputs.size):
                effects[k] = self.effects.reals[i * base.n_outputs + outputs.ints[k]]
            for k in range(base.n_objectives):
                effects[count + k] = self.effects.reals[i * base.n_outputs + base.n_cheap + k]
            if own_limits.ints[i] >= 0:
                effects[own_limits.ints[i]], program.origin.reals[own_limits.ints[i]] = -1, 1
        self.enter_rows(program, outputs.size)
        self.work += n * program.width
        return program

    cdef int enter_rows(self, Program program, Py_ssize_t first) except -1:
        """A row's slack counts from its least, or if it has none, down from its most."""
        cdef Rows rows = self.rows
        cdef Py_ssize_t i, k, variable, index, end
        cdef word value
        cdef double amount
        cdef Row* row
        cdef Cell* cell
        rows.go_to(self.base.bits)
        for k in range(rows.count):
            row, i = rows.row(k), first + k
            if row.least > -INFINITY:
                program.origin.reals[i] = row.load - row.least
                program.spans.reals[i] = row.most - row.least
            else:
                program.origin.reals[i] = min(row.most - row.load, 1e15)
        for i in range(self.variables.size):
            variable = self.variables.ints[i]
            for end in (-1, 1):
                value = self.values.words[i]
                if end < 0:
                    value = rows.variables.get(self.base.bits, variable)
                amount = end * (<double>value if rows.slots.is_wide(variable) else 1)
                index = rows.heads.ints[rows.slots.of(variable, value)]
                while index >= 0:
                    cell = rows.cell(index)
                    program.effect(i)[first + cell.row] += cell.coefficient * (
                        amount if rows.row(cell.row).least > -INFINITY else -amount
                    )
                    index = cell.next
        return 0
