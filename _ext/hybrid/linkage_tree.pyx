"""An average-linkage tree over the bits, from the four counts of the simultaneity matrix."""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from bism._ext.core.bits cimport set_bit, word, words_for
from bism._ext.core.vector cimport counting, int_vector, word_vector
from bism._ext.engine.trial cimport Trial
from bism._ext.popcount cimport Panels, ones_in
from bism._ext.population cimport transpose
from bism._ext.workspace cimport Workspace

from time import perf_counter

cdef enum:
    MOST_LEAVES = 2048  # the tree costs their square; longer strings get a random sample of bits
    MOST_MASK_WORDS = 1 << 20

cdef float IDENTICAL = 0.99999


cdef Vector linkage_masks(list trials, Commons commons):
    """One mask for each cluster of varying bits that is worth copying, smallest first."""
    cdef double started = perf_counter()
    cdef Workspace workspace = Workspace("blocks")
    cdef Vector leaves = counting(commons.n_bits)
    commons.random.shuffle(leaves.ints, leaves.size)
    cdef float* similarity = similarities(trials, leaves, commons, workspace)
    cdef Vector masks = clusters(similarity, leaves, commons.n_words, workspace)
    commons.note_build(workspace, started)
    return masks


cdef float* similarities(list trials, Vector leaves, Commons commons,
                         Workspace workspace) except NULL:
    """Cuts `leaves` to the bits that vary, and gives each pair's squared correlation.

    That is (c00 c11 - c01 c10)^2 over the product of the four margins.
    """
    cdef Py_ssize_t i, j, n = len(trials), n_words = commons.n_words, depth = words_for(n)
    cdef word* rows = <word*>workspace.take(n * n_words, 8)
    cdef word* columns = <word*>workspace.take(commons.n_bits * depth, 8)
    for i in range(n):
        memcpy(rows + i * n_words, (<Trial>trials[i]).bits, 8 * n_words)
    transpose(rows, n, commons.n_bits, columns)

    cdef Py_ssize_t size = 0, most = min(MOST_LEAVES, MOST_MASK_WORDS // n_words)
    for i in range(leaves.size):
        if size < most and 0 < ones_in(columns + leaves.ints[i] * depth, depth) < n:
            leaves.ints[size] = leaves.ints[i]
            size += 1
    leaves.size = size

    cdef word* varying = <word*>workspace.take(size * depth, 8)
    for i in range(size):
        memcpy(varying + i * depth, columns + leaves.ints[i] * depth, 8 * depth)
    cdef Panels panels = Panels(workspace, max(1, size), depth)
    cdef uint32_t* both = <uint32_t*>workspace.take(size * panels.stride, 4)
    panels.load(varying, NULL, size)
    panels.count(varying, size, 0, size, both)

    cdef float* similarity = <float*>workspace.take(size * size, 4)
    cdef float* mean = <float*>workspace.take(size, 4)
    cdef float* precision = <float*>workspace.take(size, 4)
    cdef float covariance, share = 1.0 / n
    for i in range(size):
        mean[i] = panels.ones[i] * share
        precision[i] = 1 / (mean[i] * (1 - mean[i]))
    for i in range(size):
        for j in range(size):
            covariance = <int>both[i * panels.stride + j] * share - mean[i] * mean[j]
            similarity[i * size + j] = covariance * covariance * (precision[i] * precision[j])
    return similarity


cdef Vector clusters(float* similarity, Vector leaves, Py_ssize_t n_words, Workspace workspace):
    """Merges mutual nearest neighbours along a chain, which takes quadratic time."""
    cdef Py_ssize_t i, w, a, b, size = leaves.size, n_nodes = size
    cdef word* masks = <word*>workspace.zeros(2 * size * n_words, 8)
    cdef int* weight = <int*>workspace.zeros(2 * size, 4)  # of each node; 0 once it is dropped
    cdef Vector node = counting(size), alive = counting(size), chain = int_vector()
    cdef float* row
    cdef float share
    for i in range(size):
        set_bit(masks + i * n_words, leaves.ints[i])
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
