"""Sampling, refitting and scoring: each routes 64 strings a word through the decision graphs."""

from libc.string cimport memcpy, memset

from bism._ext.core.arithmetic cimport log
from bism._ext.core.bits cimport count_ones, last_word_mask, lowest_one, mix, word, words_for
from bism._ext.network.graphs cimport (
    NONE, SPAN, Graphs, Node, blank_graphs, route_merge, route_split
)
from bism._ext.core.interrupt cimport poll
from bism._ext.popcount cimport active_body
from bism._ext.population cimport Population, transpose
from bism._ext.core.random cimport Random
from bism._ext.core.threads cimport run_parts, thread_count
from bism._ext.workspace cimport Workspace

from numpy import uint64


cdef extern from * nogil:
    """
    #include "popcount.h"
    BISM_WIDEN(do_share)
    """
    void do_share_wide(int body, void* share)

cdef enum:  # in words routed to a node
    WORK_PER_THREAD = 1 << 17
    WORK_PER_POLL = 1 << 20

cdef enum Task:
    SAMPLE
    REFIT
    SCORE

ctypedef struct Job:
    Task task
    Py_ssize_t n_bits, n_strings
    const int* starts
    const int* order
    Node* nodes
    word* rows
    const word* columns  # of all strings, for a refit
    double* scores
    double* logs  # of each node's two probabilities
    double least
    word seed
    word* scratch
    Py_ssize_t flow_words, scratch_words
    Py_ssize_t start, stop  # bits in a refit, and otherwise spans of strings


cdef inline Py_ssize_t route(
    Job* job, Py_ssize_t bit, const word* columns, Py_ssize_t stride, Py_ssize_t n_strings
) noexcept nogil:
    """Fills the scratch with the flow of each node of a bit, and returns how many there are."""
    cdef Py_ssize_t count = job.starts[bit + 1] - job.starts[bit], width = words_for(n_strings), k
    cdef const Node* node = job.nodes + job.starts[bit]
    cdef word* flows = job.scratch
    cdef word* origin
    for k in range(width):
        flows[k] = ~(<word>0)
    flows[width - 1] = last_word_mask(n_strings)
    for k in range(1, count):
        node += 1
        origin = flows + SPAN * node.origin
        if node.other == NONE:
            route_split(origin, columns + node.test * stride, node.side, width, flows + SPAN * k)
        else:
            route_merge(origin, flows + SPAN * node.other, width, flows + SPAN * k)
    return count


cdef inline word draw_column(
    Job* job, const Node* nodes, Py_ssize_t count, Py_ssize_t width, word state, word* column
) noexcept nogil:
    """Compares a uniform number with its leaf's probability for every string, digit by digit.

    Each round settles half of the strings left, with one random bit each. The stream is SplitMix64.
    """
    cdef word unsettled[SPAN]
    cdef word digits[SPAN]
    cdef word* chances = job.scratch + SPAN * count  # pairs of a leaf and its binary fraction
    cdef word* flow
    cdef word take, left = 0, random
    cdef Py_ssize_t n_leaves = 0, k, w
    cdef double chance
    for w in range(width):
        column[w] = unsettled[w] = 0
    for k in range(count):
        if not nodes[k].is_leaf:
            continue
        flow = job.scratch + SPAN * k
        chance = nodes[k].ones / (<double>nodes[k].zeros + nodes[k].ones)
        chance = min(max(chance, job.least), 1 - job.least)
        if chance >= 1:
            for w in range(width):
                column[w] |= flow[w]
        elif chance > 0:
            for w in range(width):
                unsettled[w] |= flow[w]
            chances[2 * n_leaves] = k
            chances[2 * n_leaves + 1] = <long long>(chance * 9223372036854775808.0)
            n_leaves += 1
            left = 1
    cdef int place = 63
    while left and place:
        place, left = place - 1, 0
        memset(digits, 0, sizeof(digits))
        for k in range(n_leaves):
            flow, take = job.scratch + SPAN * chances[2 * k], -((chances[2 * k + 1] >> place) & 1)
            for w in range(width):
                digits[w] |= flow[w] & take
        for w in range(width):
            state += 0x9E3779B97F4A7C15ULL
            random = mix(state)  # a set bit stands for a digit that differs from the chance's
            column[w] |= unsettled[w] & random & digits[w]
            unsettled[w] &= ~random
            left |= unsettled[w]
    return state


cdef inline void sample_span(Job* job, Py_ssize_t first, Py_ssize_t n_strings) noexcept nogil:
    cdef Py_ssize_t width = words_for(n_strings), k, bit, count
    cdef word* columns = job.scratch + job.flow_words
    cdef word state = mix(job.seed + first)
    for k in range(job.n_bits):
        bit = job.order[k]
        count = route(job, bit, columns, width, n_strings)
        state = draw_column(
            job, job.nodes + job.starts[bit], count, width, state, columns + bit * width
        )
    transpose(columns, job.n_bits, n_strings, job.rows + first * words_for(job.n_bits))


cdef inline void score_span(Job* job, Py_ssize_t first, Py_ssize_t n_strings) noexcept nogil:
    cdef Py_ssize_t width = words_for(n_strings), bit, node, k, w, place
    cdef word* columns = job.scratch + job.flow_words
    cdef double* scores = job.scores + first
    cdef word flow, column
    transpose(job.rows + first * words_for(job.n_bits), n_strings, job.n_bits, columns)
    memset(scores, 0, n_strings * sizeof(double))
    for bit in range(job.n_bits):
        for k in range(route(job, bit, columns, width, n_strings)):
            node = job.starts[bit] + k
            for w in range(width if job.nodes[node].is_leaf else 0):
                flow, column = job.scratch[SPAN * k + w], columns[bit * width + w]
                while flow:
                    place = lowest_one(flow)
                    scores[64 * w + place] += job.logs[2 * node + ((column >> place) & 1)]
                    flow &= flow - 1


cdef inline void refit_bit(Job* job, Py_ssize_t bit) noexcept nogil:
    cdef Py_ssize_t count = job.starts[bit + 1] - job.starts[bit], height = words_for(job.n_strings)
    cdef Py_ssize_t start = 0, k, w
    cdef Node* nodes = job.nodes + job.starts[bit]
    cdef const word* column = job.columns + bit * height
    cdef int total, ones
    for k in range(count):
        nodes[k].zeros = nodes[k].ones = 0
    while start < height:
        route(job, bit, job.columns + start, height, min(job.n_strings - 64 * start, 64 * SPAN))
        for k in range(count):
            if nodes[k].other != NONE or (k and nodes[k].side == 1):
                continue
            total = ones = 0
            for w in range(min(height - start, <Py_ssize_t>SPAN)):
                total += count_ones(job.scratch[SPAN * k + w])
                ones += count_ones(job.scratch[SPAN * k + w] & column[start + w])
            nodes[k].zeros += total - ones
            nodes[k].ones += ones
        start += SPAN
    for k in range(1, count):  # the nodes that were not counted; side 1 follows its side 0
        if nodes[k].other != NONE:
            nodes[k].zeros = nodes[nodes[k].origin].zeros + nodes[nodes[k].other].zeros
            nodes[k].ones = nodes[nodes[k].origin].ones + nodes[nodes[k].other].ones
        elif nodes[k].side == 1:
            nodes[k].zeros = nodes[nodes[k].origin].zeros - nodes[k - 1].zeros
            nodes[k].ones = nodes[nodes[k].origin].ones - nodes[k - 1].ones
    for k in range(1, count):
        if not (nodes[k].zeros or nodes[k].ones):
            nodes[k].zeros = nodes[nodes[k].origin].zeros
            nodes[k].ones = nodes[nodes[k].origin].ones


cdef void do_share "do_share"(void* share) noexcept nogil:
    cdef Job* job = <Job*>share
    cdef Py_ssize_t item, first
    for item in range(job.start, job.stop):
        first = 64 * SPAN * item
        if job.task == REFIT:
            refit_bit(job, item)
        elif job.task == SAMPLE:
            sample_span(job, first, min(job.n_strings - first, 64 * SPAN))
        else:
            score_span(job, first, min(job.n_strings - first, 64 * SPAN))


cdef void do_part(void* shared, Py_ssize_t part, Py_ssize_t n_parts) noexcept nogil:
    cdef Job job = (<Job*>shared)[0]
    cdef Py_ssize_t count = job.stop - job.start
    job.stop = job.start + count * (part + 1) // n_parts
    job.start += count * part // n_parts
    job.scratch += part * job.scratch_words
    do_share_wide(active_body(), &job)


cdef int run(Job* job, Workspace workspace, Graphs graphs, n_threads) except -1:
    """Shares a job out among threads, in rounds with a poll between them."""
    if graphs.table is None:
        raise TypeError("graphs holds no network")
    job.n_bits, job.nodes = graphs.n_bits, graphs.nodes
    job.starts, job.order = <int*>graphs.starts, <int*>graphs.order
    cdef Py_ssize_t height = words_for(job.n_strings), largest = 0, bit
    cdef Py_ssize_t n_items = job.n_bits if job.task == REFIT else (height + SPAN - 1) // SPAN
    cdef Py_ssize_t work = max(1, height * job.starts[job.n_bits])
    cdef Py_ssize_t n_parts = max(1, min(work // WORK_PER_THREAD, n_items, thread_count(n_threads)))
    cdef Py_ssize_t step = n_parts * max(1, n_items * WORK_PER_POLL // work)
    for bit in range(job.n_bits):
        largest = max(largest, job.starts[bit + 1] - job.starts[bit])
    job.flow_words = (SPAN + 2) * largest
    job.scratch_words = job.flow_words
    if job.task != REFIT:
        job.scratch_words += job.n_bits * min(height, <Py_ssize_t>SPAN)
    job.scratch_words += -job.scratch_words & 7  # no two threads write to one cache line
    job.scratch = <word*>workspace.zeros(n_parts * job.scratch_words, sizeof(word))
    job.start = 0
    while job.start < n_items:
        poll()
        job.stop = min(n_items, job.start + step)
        with nogil:
            run_parts(do_part, job, n_parts)
        job.start = job.stop
    workspace.release(job.scratch)
    return 0


cdef int check_widths(Graphs graphs, Population population) except -1:
    if population.n_bits != graphs.n_bits:
        raise ValueError(f"strings must have {graphs.n_bits} bits, not {population.n_bits}")
    return 0


def sample(
    Workspace workspace not None,
    list networks not None,
    list counts not None,
    Random random not None,
    double least,
    n_threads,
):
    """Packed strings from each `Graphs` in turn, with chances clamped to [least, 1 - least]."""
    cdef Graphs graphs = <Graphs?>networks[0]
    cdef Py_ssize_t n_bits = graphs.n_bits
    packed = workspace.array((sum(map(abs, counts)), words_for(n_bits)), uint64)
    cdef word[:, ::1] rows = packed
    cdef Job job
    job.task, job.rows, job.least = SAMPLE, &rows[0, 0], least
    for graphs, count in zip(networks, counts, strict=True):
        if graphs is None or graphs.n_bits != n_bits or count < 0:
            raise ValueError("the networks must have one length, and no count may be negative")
        job.n_strings, job.seed = count, random.bits()
        run(&job, workspace, graphs, n_threads)
        job.rows += job.n_strings * rows.shape[1]
    return packed


def refitted(
    Workspace workspace not None, Graphs graphs not None, Population population not None, n_threads
):
    """The same graphs with new counts. A node that no string reaches takes its parent's."""
    check_widths(graphs, population)
    cdef Graphs copy = blank_graphs(workspace, graphs.n_bits, graphs.starts[graphs.n_bits])
    memcpy(copy.starts, graphs.starts, len(graphs.table))
    cdef Job job
    job.task, job.n_strings = REFIT, population.n_strings
    job.columns = population.columns(workspace)
    run(&job, workspace, copy, n_threads)
    return copy


def log_likelihoods(
    Workspace workspace not None, Graphs graphs not None, Population population not None, n_threads
):
    check_widths(graphs, population)
    array = workspace.array(population.n_strings, "float64")
    cdef double[::1] scores = array
    cdef Py_ssize_t n_nodes = graphs.starts[graphs.n_bits], k
    cdef Node node
    cdef Job job
    job.task, job.n_strings, job.rows = SCORE, population.n_strings, <word*>population.rows
    job.scores, job.logs = &scores[0], <double*>workspace.take(2 * n_nodes, sizeof(double))
    for k in range(n_nodes):
        node = graphs.nodes[k]
        job.logs[2 * k] = log((node.zeros + 1.0) / (node.zeros + 2.0 + node.ones))
        job.logs[2 * k + 1] = log((node.ones + 1.0) / (node.zeros + 2.0 + node.ones))
    run(&job, workspace, graphs, n_threads)
    return array
