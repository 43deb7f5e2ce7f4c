"""A queue of trials. Each string passes through three, where a deque's method calls would show."""

cimport cython


@cython.final
cdef class Queue:
    def __iter__(self):
        return iter(self.slots[self.head:] if self.size else ())

    cdef int append(self, Trial trial) except -1:
        if self.slots is None:
            self.slots = []
        self.slots.append(trial)
        self.size += 1
        return 0

    cdef int prepend(self, Trial trial) except -1:
        if not self.head:
            self.head = self.size + 1
            self.slots = [None] * self.head + (self.slots or [])
        self.head -= 1
        self.size += 1
        self.slots[self.head] = trial
        return 0

    cdef Trial pop(self):
        cdef Trial trial = self.first()
        self.head += 1
        self.size -= 1
        if self.head > self.size + 64:
            del self.slots[:self.head]
            self.head = 0
        return trial

    cdef int remove(self, Trial trial) except -1:
        if self.first() is trial:
            self.pop()
            return 0
        del self.slots[self.slots.index(trial, self.head)]
        self.size -= 1
        return 0
