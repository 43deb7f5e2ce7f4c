"""The terms of a regression, and what they say about the terms that are still missing.

Real functions have structure: where a, b and c interact in pairs, the triple is likely too. So
terms are sorted into kinds, and each kind's prior is learned from the data (empirical Bayes).
"""

cimport cython
from libc.math cimport sqrt

from bism._ext.core.arithmetic cimport log, normal_cdf
from bism._ext.core.bits cimport get_bit, mix, set_bit, words_for
from bism._ext.core.forest cimport singletons, top_of
from bism._ext.core.vector cimport int_vector, real_vector, word_vector
from bism._ext.workspace cimport Workspace

cdef enum:
    N_KINDS = MOST_FEATURES_IN_TERM * N_SUPPORTS
    MOST_FEATURES_PAIRED = 2048  # past it a scan takes seconds, so only single features are fitted

cdef double ENTRY_LOG_ODDS = -1.7  # a candidate is taken in at a chance of 15%
cdef double FAINTEST = 5  # real terms' variance over the estimates', or none could be told apart
# While all terms are faint, the learned priors sink to nothing and then none is found. So linked
# terms and unrelated pairs are hoped for at this many per feature, once there are enough strings.
cdef double HOPED_LINKED = 1, HOPED_PAIRS = 2, MOST_HOPE = 0.3, STRINGS_TO_HOPE = 10
cdef double PRIOR_REAL = 0.2, PRIOR_CANDIDATES = 4  # what each kind has seen before any data
cdef double LEAST_SEEN = 0.2
cdef double MOST_CHANCE = 0.97, LIKELY = 0.9


@cython.final
cdef class Terms:
    def __init__(self, Design design):
        self.design, self.items, self.slots = design, word_vector(), int_vector(64)
        self.kinds = real_vector(N_KINDS * sizeof(Kind) // 8)
        if design.n_features <= MOST_FEATURES_PAIRED:
            self.link_words = words_for(design.variables.count)
        self.links = word_vector(design.variables.count * self.link_words)
        self.second_links = self.links.copy()

    cdef Term* find(self, word key) noexcept:
        cdef word slot = key & (self.slots.size - 1)
        while self.slots.ints[slot]:
            if self.at(self.slots.ints[slot] - 1).key == key:
                return self.at(self.slots.ints[slot] - 1)
            slot = (slot + 1) & (self.slots.size - 1)
        return NULL

    cdef int enter(self, Py_ssize_t index) except -1:
        cdef word slot = self.at(index).key & (self.slots.size - 1)
        while self.slots.ints[slot]:
            slot = (slot + 1) & (self.slots.size - 1)
        self.slots.ints[slot] = index + 1
        return 0

    cdef int add(self, const Term* parent, int feature, int kind) except -1:
        """Takes in the parent with one more feature, unless that is known. Terms may move."""
        cdef Py_ssize_t i
        if self.find(parent.key ^ mix(feature + 1)):
            return 0
        cdef Term term = parent[0]
        term.features[term.order] = feature
        term.order, term.key, term.kind = term.order + 1, term.key ^ mix(feature + 1), kind
        term.coefficient = term.norm = term.chance = term.mean = 0
        term.visits, term.firm = 1, False
        self.items.resize((self.count + 1) * sizeof(Term) // 8)
        self.at(self.count)[0] = term
        if 3 * self.count > self.slots.size:
            self.slots = int_vector(2 * self.slots.size)
            for i in range(self.count):
                self.enter(i)
        self.count += 1
        return self.enter(self.count - 1)

    cdef int review(self) except -1:
        """Drops the terms whose coefficient is 0, and sorts the rest into kinds for a new scan."""
        cdef Py_ssize_t i, j, kept = 0
        cdef Term* term
        cdef Term* face
        self.slots.zero()
        self.links.zero()
        self.second_links.zero()
        self.n_firm = 0
        for i in range(self.count):
            if self.at(i).coefficient:
                self.at(kept)[0] = self.at(i)[0]
                self.enter(kept)
                if self.at(kept).firm:
                    self.link(self.at(kept))
                    self.n_firm += 1
                kept += 1
        self.count = kept
        self.items.resize(kept * sizeof(Term) // 8)
        for i in range(N_KINDS):
            self.kind(i).n_candidates = 0
        for i in range(kept):
            term = self.at(i)
            term.kind, term.visits = kind_of(term.order, self.support(term)), term.order <= 2
            for j in range(term.order if term.order > 2 else 0):
                face = self.find(term.key ^ mix(term.features[j] + 1))
                term.visits += face != NULL and face.firm
            if term.firm:  # the scan will count it as linked, which it is by itself
                self.kind(kind_of(term.order, LINKED)).n_candidates -= term.visits
                self.kind(term.kind).n_candidates += term.visits
        return 0

    cdef void link(self, const Term* term) noexcept:
        cdef Py_ssize_t i, j, a, b
        for i in range(term.order):
            for j in range(term.order):
                a = self.design.owners.ints[term.features[i]]
                b = self.design.owners.ints[term.features[j]]
                if i != j:
                    if get_bit(self.linked(a), b):
                        set_bit(self.second_links.words + a * self.link_words, b)
                    set_bit(self.linked(a), b)

    cdef Support support(self, const Term* term) noexcept:
        cdef word* links = self.second_links.words if term.firm else self.links.words
        cdef Py_ssize_t i, j, a = 0, b = 0, missing = 0
        for i in range(term.order):
            for j in range(i):
                a = self.design.owners.ints[term.features[i]]
                b = self.design.owners.ints[term.features[j]]
                missing += not get_bit(links + a * self.link_words, b)
        if term.order == 2 and missing:
            for i in range(self.link_words):
                if self.linked(a)[i] & self.linked(b)[i]:
                    return NEAR
            return FAR
        return <Support>min(missing, <Py_ssize_t>FAR)

    cdef Vector piece_sizes(self):
        """For each variable, how many the likely terms join it to, with itself."""
        cdef Py_ssize_t i, j, count = self.design.variables.count
        cdef Vector sizes = int_vector(count)
        cdef Workspace workspace = Workspace("blocks")
        cdef int* tops = singletons(workspace, count)
        cdef int* owners = self.design.owners.ints
        cdef Term* term
        for i in range(self.count):
            term = self.at(i)
            for j in range(1, term.order if term.chance > LIKELY else 0):
                tops[top_of(tops, owners[term.features[j]])] = top_of(
                    tops, owners[term.features[0]]
                )
        for i in range(count):
            sizes.ints[top_of(tops, i)] += 1
        for i in range(count):
            sizes.ints[i] = sizes.ints[top_of(tops, i)]
        return sizes

    cdef void learn_priors(self, double error) noexcept:
        """One step of expectation maximization. `error` is the variance of an estimate."""
        cdef double[N_KINDS] real, visited, squares
        cdef double variance, seen, chance, n_candidates, n_real = 1e-9, all_squares = 0
        cdef double ample = self.design.n_strings / (STRINGS_TO_HOPE * self.design.n_features)
        cdef double hope = min(1, ample * ample) * self.design.n_features
        cdef Py_ssize_t i
        cdef Term* term
        cdef Kind* kind
        for i in range(N_KINDS):
            real[i] = visited[i] = squares[i] = 0
        for i in range(self.count):
            term = self.at(i)
            real[term.kind] += term.chance
            visited[term.kind] += term.chance * term.visits
            squares[term.kind] += term.chance * term.mean * term.mean
            n_real += term.chance
            all_squares += term.chance * term.mean * term.mean
        for i in range(N_KINDS):
            kind = self.kind(i)
            n_candidates = max(0, kind.n_candidates)
            # A kind with few terms borrows from the rest.
            variance = (squares[i] + all_squares / n_real) / (real[i] + 1) + kind.shrinkage * error
            kind.shrinkage = 1 - 1 / (1 + max(FAINTEST, variance / error))
            # Real terms that fell short of the entry were not counted.
            seen = max(LEAST_SEEN, 2 * normal_cdf(-sqrt(kind.entry * (1 - kind.shrinkage))))
            chance = (visited[i] + PRIOR_REAL) / (n_candidates * seen + PRIOR_CANDIDATES)
            if i >= N_SUPPORTS and i % N_SUPPORTS == LINKED:
                chance = max(chance, min(MOST_HOPE, hope * HOPED_LINKED / (1 + n_candidates)))
            elif i == kind_of(2, FAR):
                chance = max(chance, min(MOST_HOPE, hope * HOPED_PAIRS / (1 + n_candidates)))
            chance = min(chance, MOST_CHANCE)
            kind.log_odds = log(chance / (1 - chance) * sqrt(1 - kind.shrinkage))
            kind.entry = max(0, 2 * (ENTRY_LOG_ODDS - kind.log_odds) / kind.shrinkage)
