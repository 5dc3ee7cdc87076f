"""Both tests get the right answer. Only `cleat check` shows that one of them writes out of bounds."""

import numpy as np
from smooth import smooth


def test_whole_groups() -> None:
    assert np.allclose(smooth(np.arange(128))[1:-1], np.arange(1, 127))


def test_part_of_a_group() -> None:
    assert np.allclose(smooth(np.arange(100))[1:-1], np.arange(1, 99))
