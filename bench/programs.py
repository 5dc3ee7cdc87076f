"""Drives a packaged OpenCL program, with the kernels that it ships, on the first device.

`programs.py NAME process` does one step of its work, and `programs.py NAME step` repeats that until it is warm. Both
print the median time of a step and a sample of the result, as JSON. With no arguments, it lists the programs.
"""

import ctypes
import hashlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import IO, NamedTuple

import numpy as np

WARM_UP_SECONDS = 3.0
TIMED_SECONDS = 1.5
MIN_TIMED_STEPS = 3
SAMPLE_SIZE = 4000

random = np.random.default_rng(1)
is_repeated = sys.argv[-1] == "step"
contexts: list[object] = []


class Step(NamedTuple):
    read_result: Callable[[], np.ndarray]
    # For a program that reports its progress at intervals: how many steps' work it has done since the last report.
    work: float = 1.0


Steps = Iterator[Step]


def upload(*arrays: np.ndarray) -> tuple:
    """Gives a queue, and then each array on its device."""
    import pyopencl
    import pyopencl.array

    # Intel's runtime forgets a context that only its queue refers to.
    contexts.append(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1]))
    queue = pyopencl.CommandQueue(contexts[-1])
    return queue, *(pyopencl.array.to_device(queue, array) for array in arrays)


def clblast_gemm() -> Steps:
    n, row_major, not_transposed = 768, 101, 111
    queue, *matrices = upload(*random.random((3, n, n), np.float32))
    size, pointer, scalar = ctypes.c_size_t, ctypes.c_void_p, ctypes.c_float
    a, b, c = ((pointer(matrix.data.int_ptr), size(0), size(n)) for matrix in matrices)
    shape = (row_major, not_transposed, not_transposed, size(n), size(n), size(n))
    multiply = ctypes.CDLL("libclblast.so.1").CLBlastSgemm
    while multiply(*shape, scalar(1), *a, *b, scalar(0), *c, ctypes.byref(pointer(queue.int_ptr)), None) == 0:
        queue.finish()
        yield Step(matrices[2].get)


def clfft_batch() -> Steps:
    from gpyfft import FFT

    # Intel's compiler rejects the kernels that clFFT writes for an even length.
    queue, signals, spectra = upload(*random.random((2, 600, 2 * 1575), np.float32).view(np.complex64))
    plan = FFT(queue.context, queue, signals, spectra, axes=(1,))
    while True:
        plan.enqueue()
        queue.finish()
        yield Step(lambda: np.abs(spectra.get()))


def pyopencl_scan() -> Steps:
    from pyopencl.algorithm import copy_if

    _, numbers = upload(random.integers(0, 1000, 4_000_000, np.int32))
    while True:
        kept, count, _ = copy_if(numbers, "ary[i] % 7 < 3")
        length = int(count.get())
        yield Step(lambda: kept.get()[:length])


def pyopencl_sort() -> Steps:
    from pyopencl.algorithm import RadixSort

    queue, keys = upload(random.integers(0, 1 << 24, 500_000, np.uint32))
    sort = RadixSort(queue.context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    while True:
        (ordered,), _ = sort(keys, key_bits=24)
        queue.finish()
        yield Step(ordered.get)


def opencv(height: int, width: int, process: Callable) -> Steps:
    """`process` gets the module and two frames of a moving pattern, which are on the device."""
    os.environ["OPENCV_OPENCL_DEVICE"] = "::0"
    import cv2

    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV does not use the device")
    y, x = np.ogrid[:height, : width + 2]
    scene = (100 + 60 * np.sin(x / 11) * np.cos(y / 7) + 40 * random.random((height, width + 2))).astype(np.uint8)
    frames = [cv2.UMat(scene[:, shift : shift + width].copy()) for shift in (0, 2)]
    while True:
        result = process(cv2, *frames)
        cv2.ocl.finish()
        yield Step(lambda: result.get() / 256)


def opencv_filters() -> Steps:
    def process(cv2, frame, _):
        smooth = cv2.bilateralFilter(cv2.medianBlur(frame, 3), 5, 30, 30)
        return cv2.Sobel(cv2.boxFilter(smooth, cv2.CV_32F, (5, 5)), cv2.CV_32F, 1, 0)

    return opencv(1080, 1920, process)


def opencv_flow() -> Steps:
    return opencv(360, 640, lambda cv2, *frames: cv2.calcOpticalFlowFarneback(*frames, None, 0.5, 2, 15, 3, 7, 1.5, 0))


@contextmanager
def output_of(*command: str) -> Iterator[IO[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, pipesize=1 << 20) as child:
        try:
            yield child.stdout
        finally:
            if is_repeated:
                child.kill()


def ffmpeg(width: int, height: int, filters: str) -> Steps:
    """A step is one frame."""
    source = f"testsrc2=size={width}x{height},format=yuv420p,loop=loop=-1:size=1"
    options = f"-v error -init_hw_device opencl:0.0 -f lavfi -i {source} -vf hwupload,{filters},hwdownload,format=yuv420p"
    frame_bytes = width * height * 3 // 2
    with output_of("ffmpeg", *options.split(), *([] if is_repeated else ["-frames", "1"]), "-f", "rawvideo", "-") as video:
        while len(data := video.read(frame_bytes)) == frame_bytes:
            # Implementations may round a pixel to either neighbour.
            yield Step(lambda: np.frombuffer(data, np.uint8) / 2000)


def ffmpeg_sharpen() -> Steps:
    return ffmpeg(1280, 720, "unsharp_opencl,sobel_opencl")


def ffmpeg_denoise() -> Steps:
    return ffmpeg(480, 270, "nlmeans_opencl=s=4:p=5:r=7")


def hashcat(mode: int, hash_of_42: str, hashes_in_step: int) -> Steps:
    """One step alone recovers a short password. A repeated one is so many hashes of a search that cannot succeed."""
    options = f"-m{mode} -a3 -O -w3 --force --quiet --potfile-disable --restore-disable --logfile-disable --hwmon-disable"
    search = "--status --status-json --status-timer=1 " + "?u" * 8 if is_repeated else "?d?d"
    with output_of("hashcat", *options.split(), hash_of_42, *search.split()) as lines:
        tried = 0
        for line in lines:
            if line.endswith(b":42\n"):
                yield Step(lambda: np.array([42]))
            elif line.startswith(b"{") and (progress := json.loads(line)["progress"][0]) > tried:
                yield Step(lambda: np.array([]), (progress - tried) / hashes_in_step)
                tried = progress


def hashcat_sha256() -> Steps:
    return hashcat(1400, hashlib.sha256(b"42").hexdigest(), 10_000_000)


def hashcat_bcrypt() -> Steps:
    return hashcat(3200, "$2b$05$cleatcleatcleatcleat.uoy7GPTopZbyMNlKHXlcyaV8yTH7j1V2", 100)


PROGRAMS = {
    drive.__name__: drive
    for drive in (
        clblast_gemm,
        clfft_batch,
        ffmpeg_denoise,
        ffmpeg_sharpen,
        hashcat_bcrypt,
        hashcat_sha256,
        opencv_filters,
        opencv_flow,
        pyopencl_scan,
        pyopencl_sort,
    )
}


def repeat(steps: Steps, seconds: float, min_count: int) -> tuple[list[float], Step]:
    """Gives the seconds that each step took, and the last of them."""
    times = []
    start = before = time.perf_counter()
    for step in steps:
        now = time.perf_counter()
        times.append((now - before) / step.work)
        before = now
        if now - start >= seconds and len(times) >= min_count:
            return times, step
    sys.exit("the program failed")


def measure(name: str) -> dict[str, object]:
    with closing(PROGRAMS[name]()) as steps:
        times, last = repeat(steps, 0, 1)
        if is_repeated:
            repeat(steps, WARM_UP_SECONDS, 1)
            times, last = repeat(steps, TIMED_SECONDS, MIN_TIMED_STEPS)
        result = last.read_result().ravel()
    sample = result[:: result.size // SAMPLE_SIZE + 1]
    return {"milliseconds": 1000 * statistics.median(times), "sample": sample.tolist()}


print(json.dumps(measure(sys.argv[1]) if len(sys.argv) > 1 else list(PROGRAMS)))
