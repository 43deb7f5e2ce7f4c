"""The contract of a part of the hybrid.

A part starts jobs, and a job has one string out at a time, so several jobs keep the window full.
Jobs are explicit state machines, because generators cannot be pickled. Their steps run no Python
code, so Ctrl-C never stops one halfway.
"""


cdef class Job:
    cdef Trial step(self, Trial outcome):
        raise NotImplementedError


cdef class Part:
    def __init__(self, Commons commons):
        self.commons, self.jobs, self.novelty = commons, [], 1

    cdef double claim(self) noexcept:
        """Its wish for the next string, from its own state and `commons`. It changes nothing."""
        return 1

    cdef Job start(self):
        """A new job, or None if the part has nothing to try now."""
        raise NotImplementedError

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        """Sees every outcome in order, before its job does. A told one has no finder."""
        return 0

    cdef bint think(self) except -1:
        """Does a slice of long work, counted in steps. Returns whether there was any."""
        return False
