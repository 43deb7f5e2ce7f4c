"""The sequence of strings that a run proposes.

It moves in steps whose order depends only on the seed and the values: the search proposes until
its window is full, and then gets back the oldest value, however early the others came.
"""

cimport cython

from bism._ext.core.bits cimport word
from bism._ext.engine.trial cimport EXPLORED, INITIAL, MIGRANT, RESAMPLE, SEARCH, trials_from
from bism._ext.core.random cimport Random

cdef enum:
    # A search that proposes known strings this many times per new one is given help...
    REPEATS_PER_NEW = 64
    # ...once it is this far behind: one unseen string for every few repeats.
    REPEATS_ALLOWED = 4096
    REPEATS_PER_EXPLORED = 4
    BARREN_REJECTIONS = 100000


@cython.final
cdef class Sequence:
    def __init__(self, Search search, Outputs outputs, Random random, bint noisy,
                 Py_ssize_t cache_bytes, const word[:, ::1] initial):
        cdef Trial trial
        self.search, self.outputs, self.standings = search, outputs, Standings(noisy)
        self.explorer = Explorer(search.n_bits, random)
        self.cache = Cache(cache_bytes) if cache_bytes else None
        self.queue, self.ready, self.unjudged, self.pending = Queue(), Queue(), Queue(), {}
        if initial is not None:
            self.arriving = trials_from(initial, search.n_bits)
            self.n_initial = len(self.arriving)
            for trial in self.arriving:
                trial.origin = INITIAL

    cdef bint advance(self) except -1:
        """Takes one step. Returns false if the next one needs a value, or there is none."""
        if self.arriving is None and self.queue.size < self.search.window:
            self.arriving = self.next_proposals()
        if self.arriving is not None:
            self.admit()
            return True
        if not self.queue.size:
            return False
        cdef Trial oldest = self.queue.first()
        if not (oldest.done if oldest.original is None else oldest.original.done):
            return False
        self.queue.pop()
        self.retire(oldest)
        return True

    cdef list next_proposals(self):
        cdef Trial trial
        if self.n_initial or self.dry or self.search.finished:
            return None
        if self.standings.leaders is not None and self.standings.leaders.wants_repeat():
            trial = self.standings.leaders.due()
            return [] if trial is None else [trial]
        if self.repeats > REPEATS_ALLOWED:
            self.repeats -= REPEATS_PER_EXPLORED
            trial = self.explorer.unseen(self.explorer.anchor, self.cache, self.pending)
            if trial is None:
                self.dry = True
                return []
            trial.origin = EXPLORED
            return [trial]
        return self.search.propose()

    cdef int admit(self) except -1:
        """Answers what the cache or the constraints can, and queues the rest."""
        cdef Trial trial, original
        for trial in self.arriving:
            trial.fingerprint()
            if self.cache is not None:
                self.cache.recall(trial)
        if self.screen is not None:  # it may raise, so nothing has changed yet
            unknown = [trial for trial in self.arriving if not trial.done]
            self.screen.run(unknown, self.search.n_bits, self.outputs)
        cdef list trials = self.arriving
        self.arriving = None
        for trial in trials:
            trial.serial = self.serial
            self.serial += 1
            if trial.done:
                self.repeats += 1
                self.hand_back(trial)
            elif trial.n_cheap and not trial.failed():
                self.reject(trial)
                self.hand_back(trial)
            else:
                self.queue.append(trial)
                original = trial
                if self.cache is not None:
                    original = self.pending.setdefault(trial.key, trial)
                if original is not trial and original.check == trial.check:
                    trial.original = original
                    self.repeats += 1
                    continue
                self.ready.append(trial)
                self.unjudged.append(trial)
                self.n_awaited += 1
                self.barren = 0
                if trial.origin == SEARCH:
                    self.repeats = max(0, self.repeats - REPEATS_PER_NEW)
        if self.cache is not None and self.search.n_bits < 40:
            self.dry |= (self.cache.count + len(self.pending)) >> self.search.n_bits != 0
        return 0

    cdef int reject(self, Trial trial) except -1:
        cdef Trial least = self.explorer.anchor
        trial.done = True
        self.rejected += 1
        self.barren = 0 if least is None or trial.beats(least) else self.barren + 1
        # A restart with a larger population needs longer to get back to the feasible strings.
        self.dry |= self.barren > (
            BARREN_REJECTIONS + 100 * self.search.n_bits + 2 * (self.rejected - self.barren)
        )
        self.remember(trial)
        self.standings.judge(trial)
        return 0

    cdef int finish(self, Trial trial) except -1:
        """Takes a trial that has its values, in any order."""
        trial.done = True
        self.n_awaited -= 1
        if trial.origin == MIGRANT:
            return self.immigrate(trial)
        if self.standings.leaders is None:  # noisy standings steer, so they wait for `retire`
            if self.unjudged.first() is not trial:
                self.standings.strike(trial)
            while self.unjudged.size and self.unjudged.first().done:
                self.judge_next()
        return 0

    cdef int judge_next(self) except -1:
        self.standings.judged += 1
        self.standings.judge(self.unjudged.pop())
        return 0

    cdef int retire(self, Trial trial) except -1:
        if trial.original is not None:
            trial.copy_outputs(trial.original)
            trial.original, trial.done, trial.repeated = None, True, True
        elif self.standings.leaders is None:
            self.remember(trial)
        else:
            self.judge_next()
        return self.hand_back(trial)

    cdef int remember(self, Trial trial) except -1:
        if self.cache is not None:
            self.pending.pop(trial.key, None)
            self.cache.store(trial)
        return 0

    cdef int hand_back(self, Trial trial) except -1:
        cdef bint better = self.explorer.see(trial)
        if trial.origin == SEARCH:
            return self.search.absorb(trial)
        self.n_initial -= trial.origin == INITIAL
        if trial.origin == INITIAL or (better and trial.origin != RESAMPLE):
            self.search.welcome(trial)
        return 0

    cdef int immigrate(self, Trial trial) except -1:
        """Takes a finished trial from outside the sequence."""
        trial.serial = self.serial
        self.serial += 1
        self.remember(trial)
        self.standings.judge(trial)
        self.explorer.see(trial)
        return self.search.welcome(trial)

    cdef Trial improvise(self):
        """A feasible variation of a leading string, outside the sequence. None if none is found."""
        cdef list leading = self.standings.leading().members
        cdef Trial trial, near = None
        while not self.dry:
            if leading:
                near = leading[self.explorer.random.below(len(leading))]
            trial = self.explorer.unseen(near, self.cache, self.pending)
            if trial is None:
                break
            trial.origin = MIGRANT
            if self.screen is not None:
                self.screen.run([trial], self.search.n_bits, self.outputs)
            if not trial.n_cheap or trial.failed():
                if self.cache is not None:
                    self.pending[trial.key] = trial
                self.n_awaited += 1
                self.barren = 0
                return trial
            self.reject(trial)
            self.explorer.see(trial)
            leading = self.standings.leading().members
        return None
