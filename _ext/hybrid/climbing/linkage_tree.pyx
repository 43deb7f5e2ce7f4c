"""An average-linkage tree over the variables, from the four counts of the simultaneity matrix."""

from libc.math cimport sqrt
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from bism._ext.core.bits cimport set_bit, word, words_for
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport counting, int_vector, word_vector
from bism._ext.engine.trial cimport Trial
from bism._ext.popcount cimport Panels, ones_in
from bism._ext.population cimport transpose
from bism._ext.workspace cimport Workspace

from time import perf_counter

cdef enum:
    MOST_COLUMNS = 2048  # the tree costs their square; longer strings get a random sample
    MOST_MASK_WORDS = 1 << 20

cdef float IDENTICAL = 0.99999


cdef Vector linkage_masks(list trials, Commons commons):
    """One mask for each cluster of varying variables that is worth copying, smallest first."""
    cdef double started = perf_counter()
    cdef Workspace workspace = Workspace("blocks")
    cdef Vector leaves = counting(commons.variables.count)
    commons.random.shuffle(leaves.ints, leaves.size)
    cdef float* similarity = similarities(trials, leaves, commons, workspace)
    cdef Vector masks = clusters(similarity, leaves, commons.variables, workspace)
    commons.note_build(workspace, started)
    return masks


cdef word* indicators(list trials, Vector leaves, Vector firsts, Commons commons,
                      Workspace workspace) except NULL:
    """Cuts `leaves` to the variables that vary, and gives their columns, from each one's `firsts`.

    A variable has a column for each level that occurs, or only one if two do.
    """
    cdef Variables variables = commons.variables
    cdef Py_ssize_t n = len(trials), n_words = commons.n_words, depth = words_for(n)
    cdef Py_ssize_t i, row, level, variable, first, count, size = 0, n_leaves = 0
    cdef Py_ssize_t most = min(MOST_COLUMNS, commons.n_changes + variables.count)
    cdef word* rows = <word*>workspace.take(n * n_words, 8)
    cdef word* bits = <word*>workspace.take(commons.n_bits * depth, 8)
    cdef word* columns = <word*>workspace.zeros(most * depth, 8)
    cdef Vector places = int_vector()  # by level: 1 + its column, counted from `size`
    for i in range(n):
        memcpy(rows + i * n_words, (<Trial>trials[i]).bits, 8 * n_words)
    transpose(rows, n, commons.n_bits, bits)
    for i in range(leaves.size):
        variable, count = leaves.ints[i], 0
        first = variables.offset(variable)
        if n_leaves * n_words >= MOST_MASK_WORDS or size + variables.n_levels(variable) > most:
            continue
        if variables.size(variable) == 2:
            memcpy(columns + size * depth, bits + first * depth, 8 * depth)
            count = 1 + (0 < ones_in(bits + first * depth, depth) < n)
        else:
            places.size = 0
            places.resize(variables.n_levels(variable))
            for row in range(n):
                level = commons.changes.level(rows + row * n_words, variable)
                if not places.ints[level]:
                    memset(columns + (size + count) * depth, 0, 8 * depth)
                    count = places.ints[level] = count + 1
                set_bit(columns + (size + places.ints[level] - 1) * depth, row)
        if count > 1:
            size += count if count > 2 else 1
            firsts.push(size)
            leaves.ints[n_leaves] = variable
            n_leaves += 1
    leaves.size = n_leaves
    return columns


cdef float* similarities(list trials, Vector leaves, Commons commons,
                         Workspace workspace) except NULL:
    """Tschuprow's T^2 for each pair of leaves, which is 1 if they determine each other.

    For two bits it is (c00 c11 - c01 c10)^2 over the product of the four margins.
    """
    cdef Vector firsts = int_vector(1)
    cdef word* columns = indicators(trials, leaves, firsts, commons, workspace)
    cdef Py_ssize_t i, j, a, count, size = firsts.ints[leaves.size], depth = words_for(len(trials))
    cdef Panels panels = Panels(workspace, max(1, size), depth)
    cdef uint32_t* both = <uint32_t*>workspace.take(size * panels.stride, 4)
    panels.load(columns, NULL, size)
    panels.count(columns, size, 0, size, both)

    cdef float* similarity = <float*>workspace.zeros(leaves.size * size, 4)
    cdef float* mean = <float*>workspace.take(size, 4)
    cdef float* weight = <float*>workspace.take(size, 4)
    cdef float* row
    cdef float covariance, total, share = 1.0 / len(trials)
    for a in range(leaves.size):
        count = firsts.ints[a + 1] - firsts.ints[a]
        for i in range(firsts.ints[a], firsts.ints[a + 1]):
            mean[i] = panels.ones[i] * share
            weight[i] = 1 / (mean[i] * (1 - mean[i] if count == 1 else <float>sqrt(count - 1)))
    for a in range(leaves.size):
        row = similarity + a * size
        for i in range(firsts.ints[a], firsts.ints[a + 1]):
            for j in range(size):
                covariance = <int>both[i * panels.stride + j] * share - mean[i] * mean[j]
                row[j] += covariance * covariance * (weight[i] * weight[j])
    for a in range(leaves.size if size > leaves.size else 0):  # sums each row's columns by leaf
        for i in range(leaves.size):
            total = 0
            for j in range(firsts.ints[i], firsts.ints[i + 1]):
                total += similarity[a * size + j]
            # The two orders of summing round differently, and the chain needs symmetry.
            similarity[a * leaves.size + i] = total if i >= a else similarity[i * leaves.size + a]
    return similarity


cdef Vector clusters(float* similarity, Vector leaves, Variables variables, Workspace workspace):
    """Merges mutual nearest neighbours along a chain, which takes quadratic time."""
    cdef Py_ssize_t i, w, a, b, size = leaves.size, n_nodes = size, n_words = variables.n_words
    cdef word* masks = <word*>workspace.zeros(2 * size * n_words, 8)
    cdef int* weight = <int*>workspace.zeros(2 * size, 4)  # of each node; 0 once it is dropped
    cdef Vector node = counting(size), alive = counting(size), chain = int_vector()
    cdef float* row
    cdef float share
    for i in range(size):
        for w in range(variables.offset(leaves.ints[i]), variables.offset(leaves.ints[i] + 1)):
            set_bit(masks + i * n_words, w)
        weight[i] = 1
        similarity[i * size + i] = -1
    while alive.size > 1:
        if not chain.size:
            chain.push(alive.ints[0])
        a = chain.ints[chain.size - 1]
        b = chain.ints[chain.size - 2] if chain.size > 1 else a
        row = similarity + a * size
        for i in range(alive.size):
            if row[alive.ints[i]] > row[b]:
                b = alive.ints[i]
        if chain.size == 1 or b != chain.ints[chain.size - 2]:
            chain.push(b)
            continue
        chain.size -= 2
        for w in range(n_words):
            masks[n_nodes * n_words + w] = (
                masks[node.ints[a] * n_words + w] | masks[node.ints[b] * n_words + w]
            )
        weight[n_nodes] = weight[node.ints[a]] + weight[node.ints[b]]
        share = <float>weight[node.ints[a]] / weight[n_nodes]
        if row[b] >= IDENTICAL:  # the halves never move apart
            weight[node.ints[a]] = weight[node.ints[b]] = 0
        node.ints[a] = n_nodes
        n_nodes += 1
        for i in reversed(range(alive.size)):
            w = alive.ints[i]
            if w == b:
                alive.pop_at(i)
            elif w != a:
                row[w] = share * row[w] + (1 - share) * similarity[b * size + w]
                similarity[w * size + a] = row[w]
    return smallest_first(masks, weight, n_nodes - 1, n_words, workspace)


cdef Vector smallest_first(const word* masks, const int* weight, Py_ssize_t n_nodes,
                           Py_ssize_t n_words, Workspace workspace):
    cdef list order = sorted([(weight[i], i) for i in range(n_nodes) if weight[i]])
    cdef Vector chosen = word_vector(len(order) * n_words)
    cdef Py_ssize_t row, node
    workspace.add_bytes(8 * chosen.size)
    for row in range(len(order)):
        node = order[row][1]
        memcpy(chosen.words + row * n_words, masks + node * n_words, 8 * n_words)
    return chosen
