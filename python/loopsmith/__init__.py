"""Compiles NumPy expressions and functions into single loops of vector machine code."""

from . import ops
from ._core import Error, isa
from ._core import version as __version__
from ._evaluate import NumExpr, evaluate, re_evaluate, validate
from ._image import Image
from ._kernel import Kernel, kernel
from ._pixels import blur, box_blur, composite, convert, resize
from ._threads import MAX_THREADS, detect_number_of_cores, get_num_threads, set_num_threads
from ._value import Reduction, Value, lookup, position

# As in numexpr: the values at import.
ncores = detect_number_of_cores()
nthreads = get_num_threads()

__all__ = [
    "MAX_THREADS",
    "Error",
    "Image",
    "Kernel",
    "NumExpr",
    "Reduction",
    "Value",
    "__version__",
    "blur",
    "box_blur",
    "composite",
    "convert",
    "detect_number_of_cores",
    "evaluate",
    "get_num_threads",
    "isa",
    "kernel",
    "lookup",
    "ncores",
    "nthreads",
    "ops",
    "position",
    "re_evaluate",
    "resize",
    "set_num_threads",
    "validate",
]
