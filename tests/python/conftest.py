from collections.abc import Iterator

import numpy as np
import pytest

import loopsmith as ls


@pytest.fixture
def rng() -> np.random.Generator:
    return np.random.default_rng(17)


@pytest.fixture(params=[1, 3])
def threads(request: pytest.FixtureRequest) -> Iterator[int]:
    before = ls.set_num_threads(request.param)
    yield request.param
    ls.set_num_threads(before)
