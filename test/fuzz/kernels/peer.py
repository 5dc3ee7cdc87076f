# The other end of peer.ts: a line of JSON in for each kernel, and a line out with its buffers.

import base64
import json
import signal
import struct
import sys

import pyopencl as cl

PATIENCE_SECONDS = 20
VALUES = ("big", "four", "given")

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def run(request):
    kernel = cl.Program(context, request["program"]).build(request["options"], cache_dir=False).fuzz
    data = {name: bytearray(base64.b64decode(text)) for name, text in request["data"].items()}
    buffers = {}
    for n in request["counts"]:
        for index, name in enumerate(request["names"]):
            if name == "n":
                kernel.set_arg(index, struct.pack("i", n))
            elif name == "scratch":
                kernel.set_arg(index, cl.LocalMemory(len(data[name])))
            elif name in VALUES:
                kernel.set_arg(index, data[name])
            else:
                name = "own" if name == "alias" and request["isAliased"] else name
                if name not in buffers:
                    buffers[name] = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data[name])
                kernel.set_arg(index, buffers[name])
        cl.enqueue_nd_range_kernel(queue, kernel, request["global"], request["local"], request["globalOffset"])
    for name, buffer in buffers.items():
        cl.enqueue_copy(queue, data[name], buffer)
    return {name: base64.b64encode(data[name]).decode() for name in buffers}


for line in sys.stdin:
    # In CPU time, so that a busy machine is not taken for a hang.
    signal.setitimer(signal.ITIMER_PROF, PATIENCE_SECONDS)
    try:
        reply = {"buffers": run(json.loads(line))}
    except cl.Error as error:
        reply = {"error": str(error)}
    print(json.dumps(reply), flush=True)
