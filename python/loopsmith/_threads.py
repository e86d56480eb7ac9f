"""How many threads a call may use."""

from __future__ import annotations

import operator
import os
import warnings

from . import _core

MAX_THREADS = 256

# Loops that wait for memory gain nothing from more.
_MOST_BY_DEFAULT = 16


def detect_number_of_cores() -> int:
    """The processors that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def get_num_threads() -> int:
    """The most threads that one call uses, the caller's included."""
    return _core.thread_count()


def set_num_threads(nthreads: int) -> int:
    """Sets the most threads that one call uses, and returns the number before. Small calls always use one."""
    if not 1 <= operator.index(nthreads) <= MAX_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {MAX_THREADS}, not {nthreads}")
    before = get_num_threads()
    _core.set_thread_count(nthreads)
    return before


def _default_count() -> int:
    for name in ("LOOPSMITH_NUM_THREADS", "NUMEXPR_NUM_THREADS", "OMP_NUM_THREADS"):
        text = (
            os.environ.get(name, "").split(",")[0].strip()
        )  # OpenMP lists a count for each level of nesting.
        if text.isdecimal() and int(text) > 0:
            return min(int(text), MAX_THREADS)
        if text:
            warnings.warn(f"loopsmith ignores {name}={text!r}, which is not a positive number", stacklevel=2)
    return min(detect_number_of_cores(), _MOST_BY_DEFAULT)


set_num_threads(_default_count())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_core.forget_threads)
