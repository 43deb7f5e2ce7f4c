"""Looks for missing terms: each feature, each pair, and each firm term with one more feature.

A candidate's score is its correlation with the residuals. Those are cut into bit planes, so the
scores of all candidates are one weighted simultaneity matrix, on the popcount kernel.
"""

cimport cython
from libc.math cimport sqrt
from libc.string cimport memset

from bism._ext.core.bits cimport lowest_one, mix
from bism._ext.core.vector cimport int_vector, word_vector
from bism._ext.hybrid.polynomials.design cimport MOST_FEATURES_IN_TERM, floats, inner
from bism._ext.hybrid.polynomials.terms cimport FAR, LINKED, kind_of
from bism._ext.popcount cimport Panels, ones_in

cdef enum:
    N_PLANES = 2  # four levels keep 88% of a normal residual's variance, which is enough to screen
    N_MASKS = N_PLANES + 1
    PARENTS_AT_ONCE = 32
    WORDS_PER_STEP = 16  # of the kernel

cdef double LEVEL_GAP = 1  # in deviations: the best for four even levels
cdef double LENIENCY = 0.9  # scores are divided by it, for what the planes lose


@cython.final
cdef class Scan:
    def __init__(self, Terms terms):
        self.terms, self.design = terms, terms.design
        self.planes, self.parents = word_vector(), int_vector()
        self.scores = int_vector(self.design.n_features)
        self.slopes = int_vector(2 * self.design.n_features)
        self.supports = word_vector(2 * terms.link_words)

    cdef int begin(self, const float* residuals, Py_ssize_t room) except -1:
        """Starts a scan that stops taking terms in once there are `room`."""
        cdef Design design = self.design
        cdef Py_ssize_t i, n = design.n_strings, n_words = n >> 6, n_large = 0
        cdef float gap = LEVEL_GAP * sqrt(inner(residuals, residuals, n) / n)
        cdef word positive, large
        cdef Term nothing
        self.planes.resize(N_PLANES * n_words)
        self.planes.zero()
        for i in range(n):  # a residual becomes -3, -1, 1 or 3: twice one spin plus another
            positive, large = residuals[i] > 0, (residuals[i] > gap) | (residuals[i] < -gap)
            self.planes.words[i >> 6] |= positive << (i & 63)
            self.planes.words[n_words + (i >> 6)] |= <word>(positive == large) << (i & 63)
            n_large += large
        self.deviation = sqrt(1 + 8.0 * n_large / n)
        self.parents.size, self.n_done, self.room = 0, 0, room
        memset(&nothing, 0, sizeof(Term))
        self.terms.kind(kind_of(1, LINKED)).n_candidates = design.n_features
        for i in range(design.n_features):
            floats(self.slopes)[i] = design.present.reals[i] - design.absent.reals[i]
            floats(self.slopes)[design.n_features + i] = design.absent.reals[i]
            if design.present.reals[i]:
                self.terms.add(&nothing, i, kind_of(1, LINKED))
                if self.terms.link_words:
                    self.parents.push(-1 - i)
        for i in range(self.terms.count):
            if self.terms.at(i).firm and 1 < self.terms.at(i).order < MOST_FEATURES_IN_TERM:
                self.parents.push(i)
        return 0

    cdef Py_ssize_t run(self, Py_ssize_t work, Workspace workspace) except -1:
        """Goes on for about this much work. Returns how much it did."""
        cdef Design design = self.design
        cdef Py_ssize_t i, w, count, first, done = 0, n_words = design.n_strings >> 6
        cdef Py_ssize_t n_features = design.n_features, n_masks = N_PLANES
        cdef Term parent
        cdef Panels panels = Panels(workspace, n_features, n_words)
        cdef word* masks = <word*>workspace.take(
            max(PARENTS_AT_ONCE * N_MASKS, n_features) * n_words, sizeof(word)
        )
        cdef uint32_t* counts = <uint32_t*>workspace.take(
            PARENTS_AT_ONCE * N_MASKS * panels.stride, sizeof(uint32_t)
        )
        cdef uint32_t* row
        for i in range(n_features):
            for w in range(n_words):
                masks[i * n_words + w] = design.column(i)[w]
            if not design.is_spin(i):  # a product of spins selects every string
                n_masks = N_MASKS
        panels.load(masks, NULL, n_features)
        while done < work and not self.is_done():
            count = min(<Py_ssize_t>PARENTS_AT_ONCE, self.parents.size - self.n_done)
            first = n_features
            for i in range(count):
                parent = self.parent(self.n_done + i)
                self.write_masks(&parent, masks + i * n_masks * n_words)
                first = min(first, parent.features[0] if parent.order == 1 else 0)
            panels.count(masks, count * n_masks, first, n_features, counts)
            done += count * (n_features - first) * (1 + n_masks * n_words // WORDS_PER_STEP)
            for i in range(count):
                parent = self.parent(self.n_done + i)
                first = 0
                if parent.order == 1:  # each pair once
                    first = design.firsts.ints[design.owners.ints[parent.features[0]] + 1]
                row = counts + i * n_masks * panels.stride
                self.score(
                    masks + i * n_masks * n_words, row,
                    row + N_PLANES * panels.stride if n_masks == N_MASKS else panels.ones,
                    panels.stride, first,
                )
                self.pick(&parent, first)
            self.n_done += count
        panels.release()
        workspace.release(masks)
        workspace.release(counts)
        return done

    cdef Term parent(self, Py_ssize_t index) noexcept:
        cdef int code = self.parents.ints[index]
        cdef Term single
        if code >= 0:
            return self.terms.at(code)[0]
        memset(&single, 0, sizeof(Term))
        single.features[0], single.order, single.key = -1 - code, 1, mix(-code)
        return single

    cdef void write_masks(self, const Term* parent, word* masks) noexcept:
        """Each plane times the parent's spins, on the strings that its other features select.

        Those strings follow as one more mask.
        """
        cdef Py_ssize_t i, w, n_words = self.design.n_strings >> 6
        cdef word* chosen = masks + N_PLANES * n_words
        cdef word* column
        cdef word common
        for w in range(N_PLANES * n_words):
            masks[w] = self.planes.words[w]
        memset(chosen, 255, 8 * n_words)
        for i in range(parent.order):
            column = self.design.column(parent.features[i])
            if self.design.is_spin(parent.features[i]):
                for w in range(n_words):
                    masks[w] ^= column[w]
                    masks[n_words + w] ^= column[w]
            else:
                common = -<word>(self.design.shares.reals[parent.features[i]] > 0.5)
                for w in range(n_words):
                    chosen[w] &= column[w] ^ common
        for w in range(n_words):
            masks[w] &= chosen[w]
            masks[n_words + w] &= chosen[w]

    cdef void score(self, const word* masks, const uint32_t* counts, const uint32_t* shared,
                    Py_ssize_t stride, Py_ssize_t first) noexcept:
        """The squared z score of the parent with each feature from `first` on."""
        cdef Py_ssize_t f, n_words = self.design.n_strings >> 6, n_features = self.design.n_features
        cdef int n_chosen = self.design.n_strings
        if shared == counts + N_PLANES * stride:
            n_chosen = ones_in(masks + N_PLANES * n_words, n_words)
        cdef float total = <int>(
            4 * ones_in(masks, n_words) + 2 * ones_in(masks + n_words, n_words)
        ) - 3 * n_chosen
        cdef float z, scale = 1 / (LENIENCY * self.deviation * self.deviation * max(1, n_chosen))
        cdef float* scores = floats(self.scores)
        cdef float* slopes = floats(self.slopes)
        for f in range(first, n_features):
            z = <int>(4 * counts[f] + 2 * counts[stride + f] - 3 * shared[f])
            z = z * slopes[f] + total * slopes[n_features + f]
            scores[f] = z * z * scale

    cdef void sort_variables(self, const Term* parent) noexcept:
        """Marks the variables that would make a LINKED term, then those for a NEAR one."""
        cdef Terms terms = self.terms
        cdef Py_ssize_t i, w, variable = 0, n_words = terms.link_words
        cdef word* linked = self.supports.words
        cdef word* near = linked + n_words
        cdef word* links
        cdef word rest
        memset(linked, 255, 16 * n_words)
        for i in range(parent.order):
            links = terms.linked(self.design.owners.ints[parent.features[i]])
            for w in range(n_words):
                near[w] = (near[w] & links[w]) | linked[w]
                linked[w] &= links[w]
        if parent.order == 1:
            memset(near, 0, 8 * n_words)
            for i in range(n_words):
                rest = linked[i]
                while rest:
                    links = terms.linked(64 * i + lowest_one(rest))
                    rest &= rest - 1
                    for w in range(n_words):
                        near[w] |= links[w]
        for w in range(n_words):
            near[w] &= ~linked[w]
        for i in range(parent.order):
            variable = self.design.owners.ints[parent.features[i]]
            near[variable >> 6] &= ~(<word>1 << (variable & 63))

    cdef int pick(self, const Term* parent, Py_ssize_t first) except -1:
        """Takes in the candidates that score enough for their kind, and counts them all."""
        cdef Terms terms = self.terms
        cdef int* firsts = self.design.firsts.ints
        cdef float* scores = floats(self.scores)
        cdef Py_ssize_t i, w, f, variable, count, n_far = self.design.n_features - first
        cdef int support, kind
        cdef float entry
        cdef word rest
        self.sort_variables(parent)
        for i in range(parent.order):
            variable = self.design.owners.ints[parent.features[i]]
            for f in range(firsts[variable], firsts[variable + 1]):
                scores[f] = -1
        for support in range(<int>FAR):
            kind, count = kind_of(parent.order + 1, support), 0
            entry = terms.kind(kind).entry
            for w in range(terms.link_words):
                rest = self.supports.words[support * terms.link_words + w]
                while rest:
                    variable = 64 * w + lowest_one(rest)
                    rest &= rest - 1
                    for f in range(max(first, firsts[variable]), firsts[variable + 1]):
                        if scores[f] >= entry and terms.count < self.room:
                            terms.add(parent, f, kind)
                        scores[f] = -1
                        count += 1
            terms.kind(kind).n_candidates += count
            n_far -= count
        kind = kind_of(parent.order + 1, FAR)
        entry = terms.kind(kind).entry
        terms.kind(kind).n_candidates += n_far
        for f in range(first, self.design.n_features):
            if scores[f] >= entry and terms.count < self.room:
                terms.add(parent, f, kind)
        return 0
