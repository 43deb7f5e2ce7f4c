"""The sequence of strings that a run proposes, and the one owner of each trial's life.

It moves in steps whose order depends only on the seed and the values: the search proposes until
its window is full, and then gets back the oldest value, however early the others came. Whatever
else steers it (`hurry`, `improvise`, `adopt`, ...) comes through the ledger, which logs it.
"""

cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.engine.trial cimport (
    CHECK, EXPLORED, INITIAL, MIGRANT, RESAMPLE, SEARCH, trials_from
)

cdef enum:
    # A search that proposes known strings this many times per new one is given help...
    REPEATS_PER_NEW = 64
    # ...once it is this far behind: one unseen string for every few repeats.
    REPEATS_ALLOWED = 4096
    REPEATS_PER_EXPLORED = 4
    BARREN_REJECTIONS = 100000


cdef inline bint answered(Trial trial) noexcept:
    return trial.done if trial.original is None else trial.original.done


@cython.final
cdef class Sequence:
    """`noisy` is True, False, or None to find out."""

    def __init__(self, Search search not None, Outputs outputs not None, Random random, noisy,
                 Py_ssize_t cache_bytes, const word[:, ::1] initial):
        cdef Trial trial
        self.search, self.outputs, self.noisy = search, outputs, bool(noisy)
        self.standings = Standings(self.noisy)
        self.noise_check = NoiseCheck() if noisy is None else None
        self.explorer = Explorer(search.variables, random)
        self.cache = Cache(cache_bytes) if cache_bytes and not noisy else None
        self.queue, self.ready, self.unjudged = Queue(), Queue(), Queue()
        self.outside, self.pending = {}, {}
        if initial is not None:
            self.arriving = trials_from(initial, search.n_bits)
            self.n_initial = len(self.arriving)
            for trial in self.arriving:
                trial.origin = INITIAL

    def constrain(self, Screen screen not None):
        self.screen, self.search.has_constraints = screen, True

    cdef bint advance(self) except -1:
        """Takes one step. Returns false if the next one needs a value, or there is none."""
        if self.arriving is None and (self.queue.size < self.search.window or self.hurried):
            self.arriving = self.next_proposals()
        if self.arriving is not None:
            self.admit()
        elif self.queue.size and answered(<Trial>self.queue.at(0)):
            self.retire(self.queue.pop())
        else:
            return False
        self.moment += 1
        return True

    cdef list next_proposals(self):
        cdef Trial trial
        if (self.n_initial and not self.hurried) or self.dry or self.search.finished:
            return None
        if self.noise_check is not None:
            trial = self.noise_check.due(self.n_given)
            if trial is not None:
                return [trial]
        if self.noisy and self.standings.leaders.wants_repeat():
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
        cdef Trial trial
        cdef Py_ssize_t i, count = len(self.arriving)
        for i in range(count):
            trial = <Trial>self.arriving[i]
            if not self.search.variables.plain:
                self.search.variables.canonical(trial.bits)
            trial.fingerprint()
            if self.cache is not None and not trial.probing and trial.origin != CHECK:
                self.cache.recall(trial)
        if self.screen is not None:  # it may raise, so nothing has changed yet
            self.screen.run([trial for trial in self.arriving if not trial.done], self.outputs)
        cdef list trials = self.arriving
        self.arriving = None
        for i in range(count):
            trial = <Trial>trials[i]
            if trial.probing:
                trial.done = True
                self.search.absorb(trial)
                continue
            trial.serial = self.serial
            self.serial += 1
            if trial.done:
                self.repeats += 1
                self.hand_back(trial)
            elif trial.n_cheap and not trial.failed():
                self.reject(trial)
                self.hand_back(trial)
            else:
                self.enqueue(trial)
        cdef double n_points = self.search.variables.n_points
        if self.cache is not None and n_points <= self.serial and (
            n_points <= self.cache.count + len(self.pending)
        ):
            self.dry |= self.noise_check is None or not self.noise_check.hasten(self.n_given)
        return 0

    cdef int enqueue(self, Trial trial) except -1:
        cdef Trial original = trial
        self.queue.append(trial)
        if self.cache is not None and trial.origin != CHECK:
            original = self.pending.setdefault(trial.key, trial)
        if original is not trial and original.check == trial.check:
            trial.original = original
            self.repeats += 1
            return 0
        self.ready.append(trial)
        self.unjudged.append(trial)
        self.n_awaited += 1
        self.n_given += 1
        self.barren, self.hurried = 0, False
        if trial.origin == SEARCH:
            self.repeats = max(0, self.repeats - REPEATS_PER_NEW)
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

    cdef list take(self, Py_ssize_t count):
        return [self.ready.pop() for _ in range(count)]

    cdef Trial take_numbered(self, Py_ssize_t serial):
        cdef Py_ssize_t index = self.ready.find(serial)
        return None if index < 0 else self.ready.pop_at(index)

    cdef bint take_this(self, Trial trial) except -1:
        """Returns whether it was there to take."""
        return not trial.done and self.take_numbered(trial.serial) is not None

    cdef int put_back(self, Trial trial) except -1:
        return self.ready.prepend(trial)

    cdef list taken(self):
        """The trials that were taken and still have no value, in the order proposed."""
        cdef Trial trial
        ready = set(self.ready)
        numbered = [
            (trial.serial, trial) for trial in [*self.unjudged, *self.outside]
            if not trial.done and trial not in ready
        ]
        return [pair[1] for pair in sorted(numbered)]

    cdef int finish(self, Trial trial) except -1:
        """Takes a trial that has its values, in any order."""
        trial.done = True
        self.n_awaited -= 1
        if trial.origin >= MIGRANT:
            del self.outside[trial]
            self.standings.judged += trial.origin == MIGRANT
            return self.immigrate(trial)
        # Noisy standings steer, so they wait for `retire`.
        if self.standings.leaders is None and <Trial>self.unjudged.at(0) is not trial:
            self.standings.strike(trial)
        while self.standings.leaders is None and self.unjudged.size and (
            (<Trial>self.unjudged.at(0)).done
        ):
            self.judge(self.unjudged.pop())
        return 0

    cdef int judge(self, Trial trial) except -1:
        self.standings.judged += 1
        if trial.origin == CHECK and not self.noise_noticed and self.noise_check.differs(trial):
            self.notice_noise()
        self.standings.judge(trial)
        return 0

    cdef int judge_out_of_turn(self, Trial trial) except -1:
        """A finished trial, unless it has been judged."""
        cdef Py_ssize_t index = self.unjudged.find(trial.serial)
        if index >= 0 and <Trial>self.unjudged.at(index) is trial:
            self.judge(self.unjudged.pop_at(index))
        return 0

    cdef Standings standings_now(self):
        """The standings with every finished trial, those that came out of turn included."""
        cdef Standings standings = self.standings
        cdef Trial trial
        early = [trial for trial in self.unjudged if trial.done]
        # A mean that reached the target is reported as it stood then.
        if early and not (standings.reached and standings.leaders is not None):
            standings = standings.copy()
            for trial in early:
                standings.judged += 1
                standings.judge(trial)
        return standings

    cdef int retire(self, Trial trial) except -1:
        if trial.original is not None:
            trial.copy_outputs(trial.original)
            trial.original, trial.done, trial.repeated = None, True, True
            return self.hand_back(trial)
        if self.unjudged.size and <Trial>self.unjudged.at(0) is trial:
            self.judge(self.unjudged.pop())
        if self.noise_check is not None:
            self.noise_check.see(trial)
            if trial.origin == CHECK and self.noise_noticed:
                self.turn_noisy()
        self.remember(trial)
        return self.hand_back(trial)

    cdef int remember(self, Trial trial) except -1:
        if self.cache is not None and trial.origin != CHECK:
            self.pending.pop(trial.key, None)
            self.cache.store(trial)
        return 0

    cdef int hand_back(self, Trial trial) except -1:
        if trial.origin == CHECK:
            return 0
        cdef bint better = self.explorer.see(trial)
        if trial.origin == SEARCH:
            return self.search.absorb(trial)
        self.n_initial -= trial.origin == INITIAL
        if trial.origin == INITIAL or (better and trial.origin != RESAMPLE):
            self.search.welcome(trial)
        return 0

    cdef int notice_noise(self) except -1:
        """The standings turn at once, and the search only in its turn, by `turn_noisy`."""
        if self.standings.leaders is None:
            self.noise_noticed = True
            self.standings.turn_noisy()
        return 0

    cdef int turn_noisy(self) except -1:
        if self.noisy:
            return 0
        self.notice_noise()
        self.noisy, self.noise_check, self.cache, self.pending = True, None, None, {}
        self.repeats, self.dry = 0, False
        return self.search.turn_noisy()

    cdef int hurry(self) except -1:
        """Hands back every value that has come, and has the search propose past its window."""
        cdef Trial trial
        for trial in [trial for trial in self.queue if answered(trial)]:
            self.judge_out_of_turn(trial)
            self.retire(self.queue.pop_at(self.queue.find(trial.serial)))
        self.hurried = True
        return 0

    cdef int add_outside(self, Trial trial) except -1:
        """Makes a trial the next to be taken, though the search does not wait for it."""
        self.outside[trial] = None
        self.n_awaited += 1
        return self.ready.prepend(trial)

    cdef int drop_outside(self, Trial trial) except -1:
        if self.take_this(trial):
            del self.outside[trial]
            self.n_awaited -= 1
        return 0

    cdef bint improvise(self) except -1:
        """Makes a feasible variation of a leading string ready. Returns whether it found one."""
        cdef list leading
        cdef Trial trial, near = None
        while not self.dry:
            leading = self.standings.leading().members
            if leading:
                near = leading[self.explorer.random.below(len(leading))]
            trial = self.explorer.unseen(near, self.cache, self.pending)
            if trial is None:
                break
            if self.screen is not None:
                self.screen.run([trial], self.outputs)
            trial.origin, trial.serial = MIGRANT, self.serial
            self.serial += 1
            if not trial.n_cheap or trial.failed():
                if self.cache is not None:
                    self.pending[trial.key] = trial
                self.barren = 0
                self.add_outside(trial)
                return True
            self.reject(trial)
            self.explorer.see(trial)
        return False

    cdef bint adopt(self, Trial trial) except -1:
        """Takes a string with values that nobody asked for. Returns whether it was news."""
        trial.fingerprint()
        cdef Trial earlier = self.pending.get(trial.key)
        if earlier is not None and self.take_this(earlier):
            earlier.copy_outputs(trial)
            self.finish(earlier)
            return True
        if earlier is None and self.cache is not None and self.cache.holds(trial):
            earlier = trial.blank()
            earlier.fingerprint()
            self.cache.recall(earlier)
        if earlier is not None and not (earlier.done and earlier.failed() and trial.n_objectives):
            return False
        trial.done, trial.serial = True, self.serial
        self.serial += 1
        self.standings.judged += trial.origin == MIGRANT
        self.immigrate(trial)
        return True

    cdef int immigrate(self, Trial trial) except -1:
        self.remember(trial)
        self.standings.judge(trial)
        self.explorer.see(trial)
        return self.search.welcome(trial)
