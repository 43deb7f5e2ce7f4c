# Disjoint sets: tops[i] leads toward the item that stands for i's set.

cdef inline int top_of(int* tops, int item) noexcept nogil:
    while tops[item] != item:
        tops[item] = tops[tops[item]]
        item = tops[item]
    return item
