"""The popcount kernel of popcount.h: the choice of its body, its memory and its threads."""

cimport cython

from bism._ext.core.bits cimport count_ones
from bism._ext.core.interrupt cimport poll
from bism._ext.core.threads cimport run_parts, thread_count

import os


cdef extern from "popcount.h" nogil:
    ctypedef struct bism_job:
        const word* masks
        const word* panels
        Py_ssize_t n_masks, n_panels, n_words, stride
        uint32_t* counts

    int bism_supported_bodies()
    Py_ssize_t bism_panel_words(int body, Py_ssize_t n_words)
    void bism_fill_panel(int body, const word** columns, int count, Py_ssize_t n_words, word* panel)
    void bism_count(int body, bism_job job)
    void bism_distances(
        int body, const word*, const word*, Py_ssize_t, const int*, Py_ssize_t, uint32_t*
    )

cdef enum:  # in pairs of words
    WORK_PER_THREAD = 1 << 22  # about 0.3 ms with vectors
    WORK_PER_POLL = 1 << 25  # under 0.1 s without

BODIES = ("portable", "neon", "popcnt", "avx2", "avx512")  # as numbered in the header


def supported_bodies():
    """The bodies that this CPU can run, slowest first."""
    supported = bism_supported_bodies()
    return [name for number, name in enumerate(BODIES) if supported >> number & 1]


def _chosen_body():
    supported = supported_bodies()
    name = os.environ.get("BISM_SIMD", "").strip().lower() or supported.pop()
    if name not in supported_bodies():
        fault = "needs another CPU" if name in BODIES else "is unknown"
        raise ValueError(f"BISM_SIMD={name} {fault}: choose from {', '.join(supported)}")
    return BODIES.index(name)


cdef int body = _chosen_body()


def simd_body():
    """The kernels' instruction set: "avx512", "avx2", "popcnt", "neon" or "portable".

    It is the best that the CPU has, unless the environment variable BISM_SIMD names another.
    """
    return BODIES[body]


cdef int active_body() noexcept nogil:
    return body


cdef void hamming_distances(
    const word* string,
    const word* rows,
    Py_ssize_t n_words,
    const int* chosen,
    Py_ssize_t count,
    uint32_t* distances,
) noexcept nogil:
    bism_distances(body, string, rows, n_words, chosen, count, distances)


cdef uint32_t ones_in(const word* vector, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t ones = 0
    for i in range(n_words):
        ones += count_ones(vector[i])
    return ones


cdef void count_part(void* shared, Py_ssize_t part, Py_ssize_t n_parts) noexcept nogil:
    cdef bism_job job = (<bism_job*>shared)[0]
    cdef Py_ssize_t first = job.n_panels * part // n_parts
    job.n_panels = job.n_panels * (part + 1) // n_parts - first
    job.panels += first * bism_panel_words(body, job.n_words)
    job.counts += first * PANEL
    bism_count(body, job)


cdef bism_job job_for(
    Panels panels,
    const word* masks,
    Py_ssize_t n_masks,
    Py_ssize_t start,
    Py_ssize_t stop,
    uint32_t* counts,
) noexcept nogil:
    cdef bism_job job
    cdef Py_ssize_t first = start // PANEL
    job.masks, job.n_masks, job.n_words = masks, n_masks, panels.n_words
    job.panels = panels.data + first * bism_panel_words(body, panels.n_words)
    job.n_panels = whole_panels(stop) // PANEL - first
    job.counts, job.stride = counts + first * PANEL, panels.stride
    return job


@cython.final
cdef class Panels:
    """Bit vectors laid out for the kernel. Only Cython code can use them."""

    def __cinit__(
        self,
        Workspace workspace not None,
        Py_ssize_t capacity,
        Py_ssize_t n_words,
        n_threads=1,
    ):
        self.workspace = workspace
        self.capacity, self.n_words, self.n_threads = capacity, n_words, thread_count(n_threads)
        self.stride = whole_panels(capacity)
        self.data = <word*>workspace.take(
            self.stride // PANEL * bism_panel_words(body, n_words) + 8, sizeof(word)
        )
        self.ones = <uint32_t*>workspace.zeros(self.stride, sizeof(uint32_t))

    cdef void load(self, const word* vectors, const int* chosen, Py_ssize_t count) noexcept nogil:
        cdef const word* columns[PANEL]
        cdef word* panel = self.data
        cdef Py_ssize_t c
        self.n_columns = count
        for c in range(count):
            columns[c % PANEL] = vectors + (chosen[c] if chosen else c) * self.n_words
            self.ones[c] = ones_in(columns[c % PANEL], self.n_words)
            if c % PANEL == PANEL - 1 or c == count - 1:
                bism_fill_panel(body, columns, c % PANEL + 1, self.n_words, panel)
                panel += bism_panel_words(body, self.n_words)

    cdef void count(
        self,
        const word* masks,
        Py_ssize_t n_masks,
        Py_ssize_t start,
        Py_ssize_t stop,
        uint32_t* counts,
    ) noexcept nogil:
        bism_count(body, job_for(self, masks, n_masks, start, stop, counts))

    cdef int count_threaded(
        self,
        const word* masks,
        Py_ssize_t n_masks,
        Py_ssize_t start,
        Py_ssize_t stop,
        uint32_t* counts,
    ) except -1:
        cdef Py_ssize_t per_panel = max(1, n_masks * self.n_words * PANEL), n_parts
        cdef Py_ssize_t step = PANEL * max(1, WORK_PER_POLL // per_panel) * self.n_threads
        cdef bism_job job
        start -= start % PANEL
        while start < stop:
            poll()
            with nogil:
                job = job_for(self, masks, n_masks, start, min(stop, start + step), counts)
                n_parts = min(job.n_panels * per_panel // WORK_PER_THREAD, job.n_panels)
                run_parts(count_part, &job, min(n_parts, self.n_threads))
            start += step
        return 0

    cdef void release(self) noexcept:
        self.workspace.release(self.data)
        self.workspace.release(self.ones)
        self.data, self.ones = NULL, NULL


def shared_ones(
    const word[:, ::1] masks not None, const word[:, ::1] columns not None, n_threads=1
):
    """The kernel on two arrays of packed vectors: a (masks, columns) array of uint32."""
    cdef Py_ssize_t n_masks = masks.shape[0], n_columns = columns.shape[0], first = 0
    if masks.shape[1] != columns.shape[1] or not 1 <= masks.shape[1] < 1 << 26:
        raise ValueError("masks and columns must have one length, of 1 to 2**26 - 1 words")
    cdef Workspace workspace = Workspace("counts")
    cdef Panels panels = Panels(workspace, n_columns, masks.shape[1], n_threads)
    table = workspace.array((n_masks, panels.stride), "uint32")
    cdef uint32_t[:, ::1] counts = table
    panels.load(&columns[0, 0], NULL, n_columns)
    while first < n_masks:
        panels.count_threaded(
            &masks[first, 0], min(256, n_masks - first), 0, n_columns, &counts[first, 0]
        )
        first += 256
    return table[:, :n_columns]
