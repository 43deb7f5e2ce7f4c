"""Chooses the probes from which the cheap constraints are learned.

A sample of very different strings comes first. Then come sweeps, each from a sample that breaks a
constraint of unknown form, and at last pairs. Strings that the rows misjudge later join the sample.
"""

cimport cython
from libc.math cimport isfinite

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport int_vector
from bism._ext.engine.trial cimport new_trial
from bism._ext.hybrid.constraints.forms cimport AMENDED, REOPENED, UNEXPLAINED, UNKNOWN
from bism._ext.hybrid.constraints.rows cimport Slots
from bism._ext.hybrid.constraints.scatter cimport scatter
from bism._ext.hybrid.constraints.sweep cimport probe_of

cdef enum:
    # A constraint may be slow, so probes keep in proportion to the calls that rejections waste.
    FIRST_PROBES = 1000
    PROBES_PER_REJECTION = 64
    MOST_SWEEPS = 64
    MOST_FRUITLESS = 4  # sweeps in a row
    MOST_PAIRS = 1 << 16
    MOST_SWEPT = 1 << 21  # single changes, over all sweeps
    RANDOM_SAMPLES = 48
    MOST_UNIFORM_SAMPLES = 64  # with every variable at the same value
    MOST_SAMPLES = 256
    CHECKS = 6  # strings within the rows, each with a neighbour


@cython.final
cdef class Survey:
    def __init__(self, Mender mender, Random random):
        cdef Variables variables = mender.rows.variables
        cdef Py_ssize_t i, index
        cdef word value, largest = 2
        cdef Trial sample
        self.mender, self.random, self.waiting, self.swept = mender, random, [], set()
        self.allowance, self.checked_version = FIRST_PROBES, mender.rows.version
        for i in range(variables.count):
            if not mender.rows.slots.is_wide(i):
                largest = max(largest, min(variables.size(i), <word>MOST_UNIFORM_SAMPLES))
        for index in range(<Py_ssize_t>largest + RANDOM_SAMPLES):
            sample = new_trial(NULL, variables.n_bits)
            if index >= <Py_ssize_t>largest:
                scatter(variables, sample.bits, random)
            for i in range(variables.count if 0 < index < <Py_ssize_t>largest else 0):
                value = variables.size(i) - 1 if index == 1 else (index - 1) % variables.size(i)
                variables.put(sample.bits, i, value)
            self.waiting.append(sample)
        self.n_first_samples = len(self.waiting)
        self.waiting.reverse()

    cdef int see(self, Trial trial, bint rejected) except -1:
        """Notes a string that the rows misjudged. It notes fewer rejections while none teaches."""
        self.allowance += PROBES_PER_REJECTION * rejected
        self.mender.rows.go_to(trial.bits)
        if rejected == (self.mender.rows.broken.size > 0):
            return 0
        self.passed_over += 1
        if not rejected or self.passed_over > self.needless * self.needless:
            self.suspect, self.passed_over = trial, 0
        return 0

    cdef Trial next_probe(self):
        """None if there is nothing to ask now. Each probe must be taken before the next."""
        cdef Trial probe = None
        while probe is None and self.n_probes < self.allowance:
            if self.waiting:
                probe = probe_of(self.waiting.pop())
            elif self.sweep is not None:
                probe = self.sweep.next_probe()
                if probe is None:
                    self.end_sweep()
            elif self.clashes is not None:
                probe = self.clashes.next_probe()
                if probe is None:
                    self.clashes = None
                    self.audit_all()
            elif not self.settled:
                self.plan()
            elif self.suspect is not None:
                probe = self.last_probe = probe_of(self.suspect)
                self.suspect = None
            else:
                break
        if probe is not None:
            self.n_probes += 1
            self.mender.rows.variables.canonical(probe.bits)
        return probe

    cdef int take(self, Trial probe) except -1:
        cdef Py_ssize_t k, n_kept = self.n_first_samples
        for k in range(probe.margins.size):
            if not isfinite(probe.margins.reals[k]):
                probe.margins.reals[k] = 1 if probe.margins.reals[k] > 0 else -1
        if self.sweep is not None:
            return self.sweep.take(probe)
        if self.clashes is not None:
            return self.clashes.take(probe)
        if self.forms is None:
            self.forms = Forms(self.mender.rows, probe.margins.size)
        cdef list samples = self.forms.samples
        if len(samples) == MOST_SAMPLES:
            del samples[n_kept + self.random.below(MOST_SAMPLES - n_kept)]
        samples.append(probe)
        cdef int verdict = self.forms.audit(probe)
        if verdict == REOPENED:
            self.settled, self.fruitless = False, 0
        if probe is self.last_probe:
            self.needless = 0 if verdict == AMENDED or verdict == REOPENED else self.needless + 1
            self.fooled = verdict == UNEXPLAINED
        return 0

    cdef int plan(self) except -1:
        cdef Forms forms = self.forms
        cdef Vector unknown = int_vector()
        cdef Py_ssize_t k, n_slots = forms.rows.slots.count
        cdef Trial base
        for k in range(forms.forms.size):
            if forms.forms.ints[k] == UNKNOWN and forms.ever_broken.ints[k]:
                unknown.push(k)
        if unknown.size and self.fruitless < MOST_FRUITLESS and (
            self.n_sweeps < min(MOST_SWEEPS, MOST_SWEPT // n_slots)
        ):
            base = self.choose_base(unknown.ints[self.random.below(unknown.size)])
            self.fruitless += 1
            if base is not None:
                self.n_sweeps += 1
                self.swept.add(base.key)
                self.sweep = Sweep(forms.rows.slots, base, unknown, self.random)
        elif unknown.size and not self.clashes_tried:
            self.plan_clashes(unknown)
        elif self.checked_version != forms.rows.version:
            self.plan_checks()
        else:
            self.settled, self.complete = True, not unknown.size
        return 0

    cdef Trial choose_base(self, Py_ssize_t constraint):
        """First the sample that breaks it most, which lies farthest from any kink. Later by chance.

        Every other choice by chance passes, since a pass or fail shows little from one side.
        """
        cdef Trial sample, chosen = None
        cdef Py_ssize_t count = 0
        cdef bint by_chance = self.fruitless >= 2 or self.n_sweeps % 4 == 3
        cdef bint passing = by_chance and self.n_sweeps % 2
        cdef double margin
        for sample in self.forms.samples:
            margin = sample.margins.reals[constraint]
            sample.fingerprint()
            if (margin >= 0) != passing or sample.key in self.swept:
                continue
            count += 1
            if chosen is None or (
                not self.random.below(count) if by_chance
                else margin < chosen.margins.reals[constraint]
            ):
                chosen = sample
        return chosen

    cdef int end_sweep(self) except -1:
        cdef Vector wanted = self.sweep.wanted
        cdef Py_ssize_t i, deepened = -1
        for i in range(wanted.size):
            if self.forms.fit(wanted.ints[i], self.sweep):
                self.fruitless = 0
            if self.forms.forms.ints[wanted.ints[i]] == UNKNOWN:
                deepened = wanted.ints[i]
        if deepened >= 0:
            self.deepen(deepened)
        self.sweep = None
        return self.audit_all()

    cdef int deepen(self, Py_ssize_t constraint) except -1:
        """Samples the string with each variable's most harmful change, as a better base."""
        cdef Slots slots = self.sweep.slots
        cdef Variables variables = slots.variables
        cdef Vector moved = self.sweep.moved[constraint], margins = self.sweep.margins[constraint]
        cdef Trial base = self.sweep.base, deep = base.blank()
        cdef Py_ssize_t i, variable, previous = -1
        cdef double lowest = 0
        cdef word value
        for i in range(moved.size):
            variable, value = slots.owners.ints[moved.ints[i]], slots.value(moved.ints[i])
            if variable != previous:
                previous, lowest = variable, base.margins.reals[constraint]
            if slots.is_wide(variable):
                rose = self.sweep.probed_value(moved.ints[i]) > variables.get(base.bits, variable)
                value = variables.size(variable) - 1 if rose == (margins.reals[i] < lowest) else 0
            elif margins.reals[i] >= lowest:
                continue
            lowest = margins.reals[i]
            variables.put(deep.bits, variable, value)
        self.waiting.append(deep)
        return 0

    cdef int plan_clashes(self, Vector unknown) except -1:
        """Only a margin that is never above 0 can be a total of faults."""
        cdef Vector totals = int_vector()
        cdef Py_ssize_t i
        cdef Trial sample
        for i in range(unknown.size):
            for sample in self.forms.samples:
                if sample.margins.reals[unknown.ints[i]] > 0:
                    break
            else:
                totals.push(unknown.ints[i])
        self.clashes_tried, self.clashes = True, Clashes(self.forms, totals)
        if not 0 < self.clashes.n_probes() <= MOST_PAIRS:
            self.clashes = None
        return 0

    cdef int audit_all(self) except -1:
        for sample in self.forms.samples:
            self.forms.audit(<Trial>sample)
        return 0

    cdef int plan_checks(self) except -1:
        """Few samples lie near the limits, where a wrong row would matter."""
        cdef Variables variables = self.mender.rows.variables
        cdef Py_ssize_t _check, variable
        cdef Trial trial
        self.checked_version = self.mender.rows.version
        for _check in range(CHECKS if self.n_sweeps < MOST_SWEEPS else 0):
            trial = new_trial(NULL, variables.n_bits)
            scatter(variables, trial.bits, self.random)
            if self.mender.mend(trial.bits, NULL, variables.count, None):
                self.waiting.append(trial.blank())
                variable = self.random.below(variables.count)
                variables.put(trial.bits, variable, variables.other(
                    variable, variables.get(trial.bits, variable), self.random
                ))
                self.waiting.append(trial)
        return 0
