"""Joins pairs that exclude each other into groups, of which at most one member may hold."""

from libc.math cimport INFINITY

from bism._ext.core.bits cimport flip_bit, get_bit, lowest_one, set_bit, words_for
from bism._ext.core.vector cimport int_vector, word_vector
from bism._ext.hybrid.constraints.rows cimport DROPPED, Cell, Row, excess

cdef enum:
    MOST_JOINED = 4096  # slots, which take a bit for each pair


cdef list cliques_of(Vector pairs, Py_ssize_t count):
    """Cliques that cover the pairs, each grown greedily from a pair that none holds yet."""
    cdef Py_ssize_t i, j, k, w, item, width = words_for(count)
    cdef Vector clique, joined = word_vector(count * width), common = word_vector(width)
    cdef list cliques = []
    for i in range(pairs.size):
        set_bit(joined.words + pairs.ints[i] * width, pairs.ints[i ^ 1])
    cdef Vector uncovered = joined.copy()
    for i in range(0, pairs.size, 2):
        if not get_bit(uncovered.words + pairs.ints[i] * width, pairs.ints[i + 1]):
            continue
        clique, item = int_vector(), pairs.ints[i + 1]
        clique.push(pairs.ints[i])
        for w in range(width):
            common.words[w] = joined.words[pairs.ints[i] * width + w]
        while item >= 0:
            clique.push(item)
            k, item = item, -1
            for w in range(width):
                common.words[w] &= joined.words[k * width + w]
                if common.words[w]:
                    item = 64 * w + lowest_one(common.words[w])
        for j in range(clique.size):
            for k in range(clique.size):
                if get_bit(uncovered.words + clique.ints[j] * width, clique.ints[k]):
                    flip_bit(uncovered.words + clique.ints[j] * width, clique.ints[k])
        cliques.append(clique)
    return cliques


cdef Rows condensed(Rows rows):
    """The same rules in fewer and stronger rows, which a linear program needs."""
    cdef Rows fewer = Rows(rows.variables)
    cdef Vector clique, pairs = int_vector()
    cdef Py_ssize_t i, index
    cdef Row* row
    cdef bint joinable = rows.slots.count <= MOST_JOINED
    for index in range(rows.count):
        row = rows.row(index)
        if row.source == DROPPED or (joinable and add_pair(rows, row, pairs)):
            continue
        for i in range(row.first, row.stop):
            fewer.put(rows.cell(i).slot, rows.cell(i).coefficient)
        fewer.close(row.least, row.most, row.source)
    for clique in cliques_of(pairs, rows.slots.count if pairs.size else 0):
        for i in range(clique.size):
            fewer.put(clique.ints[i], 1)
        fewer.close(-INFINITY, 1, 0)
    return fewer


cdef bint add_pair(Rows rows, Row* row, Vector pairs) except -1:
    """If the row forbids two slots together and nothing else, adds them and returns true."""
    cdef Cell* cells = rows.cell(row.first)
    cdef Row tried = row[0]
    cdef int i, filled, forbidden = -1
    if row.stop - row.first != 2 or cells[0].variable == cells[1].variable:
        return False
    for filled in range(4):
        tried.load = (filled & 1) * cells[0].coefficient + (filled >> 1) * cells[1].coefficient
        if excess(&tried):
            if forbidden >= 0:
                return False
            forbidden = filled
    for i in range(2):  # an empty slot is another slot only if the variable has two
        if forbidden < 0 or rows.slots.is_wide(cells[i].variable) or not (
            forbidden >> i & 1 or rows.variables.size(cells[i].variable) == 2
        ):
            return False
    for i in range(2):
        pairs.push(
            cells[i].slot if forbidden >> i & 1
            else rows.slots.of(cells[i].variable, 1 - rows.slots.value(cells[i].slot))
        )
    return True
