"""Prints the sum of a softmax over 64 rows. It should be 64, but is NaN."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

ROWS, WIDTH = 64, 8

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, Path(__file__).with_suffix(".cl").read_text()).build()

values = np.ones((ROWS, WIDTH), np.float32)
values[37, 5] = 120
scores = cl_array.to_device(queue, values)
weights = cl_array.empty_like(scores)
program.exponentiate(queue, (ROWS,), None, scores.data, weights.data, np.int32(WIDTH))
program.normalise(queue, (ROWS,), None, weights.data, np.int32(WIDTH))
print(weights.get().sum())
