#!/usr/bin/env python3
"""Specializes a kernel written as text and runs it on Python arrays, with nothing but ctypes.

    python3 amplify.py [PATH/TO/libloopsmith.so]

The library must be a shared one: configure with -DBUILD_SHARED_LIBS=ON.
"""
import ctypes
import ctypes.util
import sys
import weakref
from array import array
from ctypes import POINTER, byref, c_char_p, c_int32, c_size_t, c_ssize_t, c_void_p

AMPLIFY = """
const f32 gain;
flag limit = false;
out i16 dst;
in i16 src;
uniform f32 bias;

let v = f32(src) * gain + bias;
if (limit) v = clamp(v, -16384, 16383);
dst = i16(round(v));
"""


class Binding(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("text", c_char_p), ("numbers", c_void_p), ("count", c_size_t),
                ("type", c_int32)]


class Buffer(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t), ("stride", c_ssize_t)]


class LoopsmithError(Exception):
    pass


def load(path):
    library = ctypes.CDLL(path)

    def raise_on_error(status, _function, _arguments):
        if status != 0:
            raise LoopsmithError(library.ls_error_message().decode(errors="replace"))

    for function, arguments in [
        (library.ls_kernel_parse, [c_char_p, c_size_t, c_char_p, POINTER(c_void_p)]),
        (library.ls_specialize, [c_void_p, POINTER(Binding), c_size_t, c_void_p, POINTER(c_void_p)]),
        (library.ls_call, [c_void_p, POINTER(Buffer), c_size_t, c_size_t]),
    ]:
        function.argtypes, function.errcheck = arguments, raise_on_error
    for function, arguments, result in [
        (library.ls_error_message, [], c_char_p),
        (library.ls_function_isa, [c_void_p], c_char_p),
        (library.ls_kernel_free, [c_void_p], None),
        (library.ls_function_free, [c_void_p], None),
    ]:
        function.argtypes, function.restype = arguments, result
    return library


class Function:
    """A kernel compiled for some constants. Each argument is an array.array; a uniform has one item."""

    def __init__(self, library, text, **constants):
        self.library, self.handle = library, c_void_p()
        source, kernel = text.encode(), c_void_p()
        bindings = (Binding * len(constants))(
            *(Binding(name.encode(), str(value).lower().strip("[]").encode()) for name, value in constants.items()))
        library.ls_kernel_parse(source, len(source), None, byref(kernel))
        try:
            library.ls_specialize(kernel, bindings, len(bindings), None, byref(self.handle))
        finally:
            library.ls_kernel_free(kernel)
        weakref.finalize(self, library.ls_function_free, self.handle)
        self.isa = library.ls_function_isa(self.handle).decode()

    def __call__(self, *arrays, count):
        buffers = (Buffer * len(arrays))(*(Buffer(a.buffer_info()[0], len(a) * a.itemsize) for a in arrays))
        self.library.ls_call(self.handle, buffers, len(buffers), count)


def main():
    path = sys.argv[1] if len(sys.argv) > 1 else ctypes.util.find_library("loopsmith")
    if path is None:
        sys.exit("libloopsmith is not installed as a shared library; give its path")
    library = load(path)

    amplify = Function(library, AMPLIFY, gain=2.5, limit=True)
    src = array("h", range(-10000, 10001, 2500))
    dst = array("h", [0] * len(src))
    amplify(dst, src, array("f", [1.0]), count=len(src))
    print(f"on {amplify.isa}: {dst.tolist()}")
    assert dst.tolist() == [max(-16384, min(16383, round(s * 2.5 + 1))) for s in src]

    try:
        Function(library, AMPLIFY, gian=2.5)
    except LoopsmithError as error:
        print("a misspelled constant:", error)


if __name__ == "__main__":
    main()
