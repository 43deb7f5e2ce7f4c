# The few calls of numpy's C API that making and viewing small arrays quickly needs.

from cpython.object cimport PyObject, PyTypeObject

cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyArrayObject
    ctypedef Py_ssize_t npy_intp
    enum: NPY_BOOL, NPY_INT64, NPY_FLOAT
    int _import_array() except -1
    bint PyArray_Check(object)
    int PyArray_TYPE(PyArrayObject*)
    int PyArray_NDIM(PyArrayObject*)
    npy_intp PyArray_DIM(PyArrayObject*, int)
    npy_intp PyArray_STRIDE(PyArrayObject*, int)
    char* PyArray_BYTES(PyArrayObject*)
    object PyArray_View(PyArrayObject*, void*, PyTypeObject*)
    object PyArray_New(PyTypeObject*, int, npy_intp*, int, npy_intp*, void*, int, int, PyObject*)


cdef inline object new_array(object kind, int ndim, npy_intp* shape, int type_number):
    return PyArray_New(<PyTypeObject*>kind, ndim, shape, type_number, NULL, NULL, 0, 0, NULL)


cdef inline object view_as(object array, object kind):
    return PyArray_View(<PyArrayObject*>array, NULL, <PyTypeObject*>kind)


cdef inline char* data_of(object array) noexcept:
    return PyArray_BYTES(<PyArrayObject*>array)


cdef inline bint is_bool_array(object value) noexcept:
    return PyArray_Check(value) and PyArray_TYPE(<PyArrayObject*>value) == NPY_BOOL


cdef inline bint is_bool_row(object value, int ndim, Py_ssize_t length) noexcept:
    """One contiguous row of bools, as (length,) or as (1, length)."""
    cdef PyArrayObject* array = <PyArrayObject*>value
    return (
        is_bool_array(value) and PyArray_NDIM(array) == ndim
        and PyArray_DIM(array, ndim - 1) == length and PyArray_STRIDE(array, ndim - 1) == 1
        and (ndim == 1 or PyArray_DIM(array, 0) == 1)
    )
