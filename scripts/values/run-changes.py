#!/usr/bin/env python3
"""Usage: run-changes.py FOLDER. Runs the changed kernels that scripts/mutate-verified.ts drew, and writes FOLDER/changes.json.

A kernel that faults or hangs spoils its process, so a new process takes over after each of those.
"""
import ctypes
import json
import multiprocessing
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

FOLDER = Path(sys.argv[1])
WORKERS, MOST_SECONDS, NOT_READY = 6, 1.5, 600
BUFFER_BYTES, DYNAMIC_SHARED_BYTES, CLUSTER_ATTRIBUTE = 1 << 20, 2048, 4


class Launch(ctypes.Structure):
    _fields_ = [("sizes", c_uint * 6), ("shared", c_uint), ("stream", c_void_p), ("attributes", c_void_p), ("count", c_uint)]


class Gpu:
    def __init__(self):
        self.driver, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), c_int(0))
        self.call("cuCtxSetCurrent", context)
        self.outputs, self.inputs = c_uint64(), c_uint64()
        for buffer in (self.outputs, self.inputs):
            self.call("cuMemAlloc_v2", byref(buffer), c_size_t(BUFFER_BYTES))

    def call(self, name, *arguments):
        if status := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} gave error {status}")

    def run(self, kernel, cubin):
        module, function, inputs = c_void_p(), c_void_p(), bytes.fromhex(kernel["inputs"])
        self.call("cuModuleLoadData", byref(module), cubin)
        self.call("cuModuleGetFunction", byref(function), module, kernel["name"].encode())
        for buffer in (self.outputs, self.inputs):
            self.call("cuMemsetD8_v2", buffer, 0, c_size_t(BUFFER_BYTES))
        self.call("cuMemcpyHtoD_v2", self.inputs, inputs, c_size_t(len(inputs)))
        cluster = (c_uint * 18)(CLUSTER_ATTRIBUTE, 0, kernel["cluster"], 1, 1)
        sizes = (c_uint * 6)(kernel["blocks"], 1, 1, kernel["threads"], 1, 1)
        launch = Launch(sizes, DYNAMIC_SHARED_BYTES, None, ctypes.addressof(cluster), kernel["cluster"] > 1)
        parameters = (c_void_p * 2)(ctypes.addressof(self.outputs), ctypes.addressof(self.inputs))
        self.call("cuLaunchKernelEx", byref(launch), function, parameters, None)
        deadline = time.monotonic() + MOST_SECONDS
        while (status := self.driver.cuStreamQuery(None)) == NOT_READY:
            if time.monotonic() > deadline:
                return "hang"
            time.sleep(0.001)
        outputs = ctypes.create_string_buffer(4 * kernel["outputWords"])
        if status or self.driver.cuMemcpyDtoH_v2(outputs, self.outputs, c_size_t(len(outputs))):
            return "fault"
        self.call("cuModuleUnload", module)
        return "same" if outputs.raw.hex() == kernel["outputs"] else "altered"


def run_until_spoilt(jobs, pipe):
    gpu = Gpu()
    for kernel, change in jobs:
        cubin, code = (FOLDER / f"{kernel['program']}.cubin").read_bytes(), bytes.fromhex(kernel["code"])
        assert gpu.run(kernel, cubin) == "same", f"the sound {kernel['name']} does not give what was recorded"
        word, offset = bytes.fromhex(change["bytes"]), change["offset"]
        outcome = gpu.run(kernel, cubin.replace(code, code[:offset] + word + code[offset + len(word):]))
        pipe.send(outcome)
        if outcome in ("fault", "hang"):
            break
    os._exit(0)  # Python's own exit would wait for a kernel that hangs.


def run_all(jobs):
    while left := [job for job in jobs if "onGpu" not in job[1]]:
        results, pipe = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.Process(target=run_until_spoilt, args=(left, pipe))
        process.start()
        process.join()
        for _, change in left:
            if results.poll():
                change["onGpu"] = results.recv()
        if process.exitcode:
            raise RuntimeError("a run failed for another reason than its change")


if __name__ == "__main__":
    jobs = [(kernel, change) for kernel in json.loads((FOLDER / "drawn.json").read_text()) for change in kernel["changes"]]
    try:
        with ThreadPoolExecutor(WORKERS) as pool:
            list(pool.map(run_all, (jobs[nth::WORKERS] for nth in range(WORKERS))))
    finally:
        lines = ",\n".join(json.dumps(change, ensure_ascii=False) for _, change in jobs if "onGpu" in change)
        (FOLDER / "changes.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")
