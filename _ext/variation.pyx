"""New strings from old: uniform crossover over blocks, and mutation."""

from bism._ext.core.bits cimport flip_bit, get_bit, set_bit, word, words_for
from bism._ext.core.interrupt cimport poll
from bism._ext.core.random cimport Random
from bism._ext.workspace cimport Workspace

from numpy import uint64

cdef enum:
    BITS_PER_POLL = 1 << 22

ctypedef struct Follower:
    int position, leader


cdef Py_ssize_t list_followers(list blocks, Py_ssize_t n_bits, Follower* followers) except -1:
    """A block's first position leads it, and the others follow."""
    cdef Py_ssize_t count = 0, position, leader
    cdef list block
    for block in blocks:
        leader = -1
        for position in block:
            if not 0 <= position < n_bits or count == n_bits:
                raise ValueError(f"blocks must be a partition of {n_bits} positions")
            if leader < 0:
                leader = position
            else:
                followers[count] = Follower(position, leader)
                count += 1
    return count


def block_crossover(
    const word[:, ::1] parents not None,
    list blocks not None,
    Py_ssize_t n_bits,
    Random random not None,
    Workspace workspace not None,
):
    """Two children from each pair of rows, which swap each block with probability 1/2."""
    cdef Py_ssize_t n_words = parents.shape[1], pair, i
    if n_bits < 1 or n_words != words_for(n_bits) or parents.shape[0] % 2:
        raise ValueError(f"parents must be pairs of strings of {n_bits} bits")
    cdef Follower* followers = <Follower*>workspace.take(n_bits, sizeof(Follower))
    cdef Py_ssize_t n_followers = list_followers(blocks, n_bits, followers)
    cdef word* coins = <word*>workspace.take(2 * n_words, sizeof(word))
    cdef word* swaps = coins + n_words
    cdef word* following = <word*>workspace.zeros(n_words, sizeof(word))
    cdef word moved
    for i in range(n_followers):
        set_bit(following, followers[i].position)
    rows = workspace.array((parents.shape[0], n_words), uint64)
    cdef word[:, ::1] children = rows
    for pair in range(parents.shape[0] // 2):
        if pair * n_bits % BITS_PER_POLL >= BITS_PER_POLL - n_bits:
            poll()
        random.fill(coins, n_bits)
        for i in range(n_words):
            swaps[i] = coins[i] & ~following[i]
        for i in range(n_followers):
            moved = get_bit(coins, followers[i].leader)
            swaps[followers[i].position >> 6] |= moved << (followers[i].position & 63)
        for i in range(n_words):
            moved = (parents[2 * pair, i] ^ parents[2 * pair + 1, i]) & swaps[i]
            children[2 * pair, i] = parents[2 * pair, i] ^ moved
            children[2 * pair + 1, i] = parents[2 * pair + 1, i] ^ moved
    return rows


def mutate(word[:, ::1] strings not None, Py_ssize_t n_bits, Random random not None):
    """Flips a few bits of each string in place: most often one, and now and then many."""
    cdef Py_ssize_t row, _
    if n_bits < 1 or strings.shape[1] != words_for(n_bits):
        raise ValueError(f"strings of {strings.shape[1]} words cannot hold {n_bits} bits")
    for row in range(strings.shape[0]):
        for _ in range(random.heavy_tailed(max(1, n_bits // 2))):
            flip_bit(&strings[row, 0], random.below(n_bits))
