"""A moving average on an OpenCL device."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

GROUP_SIZE = 64

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
kernel = cl.Program(queue.context, Path(__file__).with_suffix(".cl").read_text()).build().smooth


def smooth(samples: np.ndarray) -> np.ndarray:
    source = cl_array.to_device(queue, samples.astype(np.float32))
    result = cl_array.empty_like(source)
    items = -(-samples.size // GROUP_SIZE) * GROUP_SIZE
    kernel(queue, (items,), (GROUP_SIZE,), source.data, result.data, np.int32(samples.size))
    return result.get()
