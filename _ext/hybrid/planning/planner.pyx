"""The solver's search under constraints: ever wider searches of a program's core.

The program comes from the trusted polynomial, or from the plane where rules keep a polynomial from
being measured. Its work is counted in steps, and is bounded by the evaluations made.
"""

cimport cython

from bism._ext.hybrid.constraints.cliques cimport condensed
from bism._ext.hybrid.constraints.rows cimport Slots
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.planning.framing cimport Framing
from bism._ext.hybrid.planning.program cimport Program

cdef enum:
    SLICE = 1 << 20  # steps between two looks at the clock
    # Steps earned by each evaluation, while the searches pay and from then on.
    WORK_PER_STRING = 3000
    WORK_PER_COSTLY_STRING = 50000
    WORK_WHEN_STALLED = 30
    STALLED_AFTER = 8  # times the work up to the last gain
    FIRST_WORK = 1 << 20  # counts as a gain, and is a few milliseconds
    FIRST_BEAM = 32
    MOST_BEAM_NUMBERS = 1 << 20  # in all its states
    SEARCHES_PER_BEAM = 24  # with several objectives or a part of the changes, each sees little
    MOST_PLANE_CHANGES = 1024  # learning takes time in proportion to their cube
    AGREED_TO_TRUST = 8
    AGREED_TO_THIN = 4  # times the slots; from then on only records test the plane


@cython.final
cdef class Planner:
    def __init__(self, Commons commons):
        self.commons, self.version = commons, -1

    cdef int see(self, Trial trial) except -1:
        cdef Commons commons = self.commons
        if trial.repeated or not trial.n_objectives or commons.noisy:
            return 0
        if trial.n_outputs == trial.n_objectives and not commons.rules.bind():
            return 0
        if self.work > STALLED_AFTER * max(<double>FIRST_WORK, self.work_at_gain):
            self.allowance += WORK_WHEN_STALLED
        else:
            self.allowance += WORK_PER_COSTLY_STRING if commons.costly else WORK_PER_STRING
        if self.plane is None:
            self.plane = Plane(Slots(commons.variables), trial)
            self.plane.refuted = (
                self.plane.slots.count - commons.variables.count > MOST_PLANE_CHANGES
                or commons.variables.count > MOST_PLANE_CHANGES
            )
        elif not self.plane.refuted and not self.has_polynomial():
            if self.plane.agreed < AGREED_TO_THIN * self.plane.slots.count or trial.key % 16 == 0:
                self.plane.learn(trial)
        return 0

    cdef bint has_plane(self) noexcept:
        cdef Plane plane = self.plane
        return plane is not None and not plane.refuted and plane.agreed >= AGREED_TO_TRUST

    cdef bint has_polynomial(self) noexcept:
        """One that could not measure every change is second to the plane."""
        cdef Findings findings = self.commons.findings
        return findings.trusted and not findings.abandoned and (
            self.plane.refuted or findings.free_changes.size == findings.model.changes.count
        )

    cdef Py_ssize_t knowledge(self) noexcept:
        """A number that changes when the program would, or -1 if there is no model."""
        cdef Commons commons = self.commons
        cdef Py_ssize_t rules = commons.rules.rows.version if commons.rules.bind() else 0
        if self.plane is None or commons.noisy:
            return -1
        if self.has_polynomial():
            return 2 * (rules + commons.findings.model.version)
        return 2 * (rules + len(self.plane.equations)) + 1 if self.has_plane() else -1

    cdef bint think(self, list predictions) except -1:
        """Searches for a while, if it may, and adds what it finds. Returns whether it did."""
        cdef Py_ssize_t before, version = self.knowledge()
        if version != self.version:
            self.version, self.search, self.front = version, None, None
            self.beam, self.n_searches, self.finished, self.proved = FIRST_BEAM, 0, False, False
        if version < 0 or self.finished or self.work >= self.allowance:
            return False
        if self.search is None:
            self.begin()
            return True
        before = self.search.work
        ended = self.search.run(SLICE)
        self.work += self.search.work - before
        if ended:
            self.end(predictions)
        return True

    cdef int begin(self) except -1:
        cdef Commons commons = self.commons
        cdef Goal goal = commons.draw_goal()
        cdef Rows rows = commons.rules.rows
        if self.rows is None or (rows is not None and rows.version != self.rows_version):
            self.rows = Rows(commons.variables) if rows is None else condensed(rows)
            self.rows_version = 0 if rows is None else rows.version
        cdef Framing framing = Framing(self.rows, goal.best_of(commons.front.members))
        cdef bint with_cheap = self.has_polynomial() and not commons.rules.is_complete()
        cdef Program program = None
        if framing.base.n_objectives:
            if self.has_polynomial():
                framing.read_polynomial(
                    commons.findings.model, commons.findings.free_changes, commons.random
                )
            else:
                framing.read_plane(self.plane)
            program = framing.program(with_cheap)
        self.work += framing.work + commons.variables.count + len(commons.front.members)
        self.whole, self.finished = framing.whole, program is None
        if program is None:
            return 0
        if self.front is None:
            self.front = commons.front.copy()
        elif commons.n_objectives == 1:
            self.front.offer(framing.base)
        self.search = CoreSearch(
            program, commons.variables, framing.base, self.front,
            min(self.beam, max(1, MOST_BEAM_NUMBERS // program.width)),
        )
        self.search.begin(goal, commons.random)
        self.work += self.search.work
        return 0

    cdef int end(self, list predictions) except -1:
        cdef Trial trial
        cdef bint widest = self.search.beam < self.beam
        self.n_searches += 1
        if self.whole and self.commons.n_objectives == 1:
            self.proved = self.search.exact and self.has_polynomial()
            self.finished = self.search.exact or widest
            self.beam *= 4
        elif self.n_searches % SEARCHES_PER_BEAM == 0 and not (widest or self.search.exact):
            self.beam *= 2
        self.search = None
        self.work += len(self.front.members)
        for trial in self.front.members:
            if not trial.done:
                trial.done = True
                if not self.commons.front.reaches(trial.objectives()):
                    self.work_at_gain = self.work
                    predictions.append(trial.blank())
        return 0
