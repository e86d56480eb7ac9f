"""Threads, the GIL, and kernels in other processes."""

import concurrent.futures
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import Array, assert_same

import loopsmith as ls


@ls.kernel
def polynomial(x: ls.Value, *, degree: int = 2) -> ls.Value:
    return x**degree + 1


def count_threads_after_a_large_call(x: Array) -> tuple[float, int]:
    ls.set_num_threads(2)
    return float(ls.evaluate("sum(x)", {"x": x})), len(os.listdir("/proc/self/task"))


def run_script(text: str, folder: Path, **environment: str) -> str:
    script = folder / "script.py"
    script.write_text(text)
    inherited = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run(
        [sys.executable, "-B", script],
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_set_num_threads_returns_the_number_before(threads: int) -> None:
    assert ls.set_num_threads(2) == threads
    assert ls.get_num_threads() == 2
    with pytest.raises(ValueError, match="from 1 to"):
        ls.set_num_threads(0)


def test_the_environment_gives_the_default(tmp_path: Path) -> None:
    text = "import loopsmith; print(loopsmith.get_num_threads())"
    assert run_script(text, tmp_path, OMP_NUM_THREADS="5,2") == "5"
    assert run_script(text, tmp_path, OMP_NUM_THREADS="5", LOOPSMITH_NUM_THREADS="3") == "3"


def test_a_call_releases_the_gil() -> None:
    # With switching all but off, the other thread can run only while a call has given up the GIL.
    x = np.ones(1_000_000)
    out = np.empty_like(x)
    polynomial(x, out=out)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        released = any(polynomial(x, out=out) is out and ran.is_set() for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert released


def test_many_threads_call_at_once(threads: int) -> None:
    x = np.arange(200_000.0) % 7

    def work(n: int) -> None:
        assert_same(polynomial(x, degree=n % 5), x ** (n % 5) + 1)
        assert ls.evaluate("sum(x * n)", {"x": x, "n": n}) == x.sum() * n

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(40)))


@pytest.mark.skipif(sys.platform != "linux", reason="it forks, and counts threads in /proc")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_child_of_a_fork_gets_threads_of_its_own(threads: int) -> None:
    x = np.ones(1_000_000)
    count_threads_after_a_large_call(x)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_threads_after_a_large_call, (x,)).get(120) == (1_000_000, 2)


def test_a_kernel_pickles_by_name() -> None:
    copy = pickle.loads(pickle.dumps(polynomial))
    assert copy(np.array([3]), degree=3) == 28
    assert pickle.loads(pickle.dumps(copy)) is copy
    assert_same(pickle.loads(pickle.dumps(ls.kernel(halve)))(np.ones(1)), np.array([0.5]))


def halve(x: Any) -> Any:
    return x / 2


IN_MAIN = """
import numpy as np
import loopsmith as ls

@ls.kernel
def square(x):
    return x * x

@ls.kernel
def shifted(x, *, by=1):
    return square(x) + by

if __name__ == "__main__":
"""


def test_a_kernel_of_a_script_runs_in_spawned_processes(tmp_path: Path) -> None:
    text = """
    import multiprocessing
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print([each.tolist() for each in pool.map(shifted, [np.arange(2), np.arange(3)])])
    """
    assert run_script(IN_MAIN + text, tmp_path) == "[[1, 2], [1, 2, 5]]"


def test_kernels_run_on_a_local_dask_cluster(tmp_path: Path) -> None:
    pytest.importorskip("distributed")
    text = f"""
    import dask.array
    from distributed import Client, LocalCluster
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None,
        local_directory={str(tmp_path)!r}
    )
    with cluster, Client(cluster):
        offset = 7
        unnamed = ls.kernel(lambda x: x + offset)
        x = dask.array.arange(1000, chunks=100)
        print(x.map_blocks(shifted, by=2).map_blocks(unnamed).sum().compute())
    """
    assert int(run_script(IN_MAIN + text, tmp_path)) == sum(n * n + 9 for n in range(1000))
