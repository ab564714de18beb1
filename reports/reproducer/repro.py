#!/usr/bin/env python3
"""Launches a kernel as it was when it failed. launch.json has the launch, and the memory that it needs.

It needs only Python and NVIDIA's driver, and runs under compute-sanitizer and cuda-gdb.
Exit status: 1 if the kernel fails, hangs or gives a wrong value, 0 if it runs clean, 2 if it cannot be set up.
"""
import argparse
import ctypes
import json
import os
import sys
import time
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

HERE = Path(__file__).resolve().parent
RESERVE_STEP = 32 << 20
SHARED_STEP = 128
NOT_READY = 600


def finish(status, message):
    print(message, file=sys.stderr if status == 2 else sys.stdout, flush=True)
    os._exit(status)  # Python's own exit would wait for a kernel that hangs.


def error_text(status):
    text = c_char_p()
    driver.cuGetErrorString(status, byref(text))
    return f"{(text.value or b'an unknown error').decode()} ({status})"


def call(name, *arguments):
    status = getattr(driver, name)(*arguments)
    if status:
        finish(2, f"cannot set up: {name}: {error_text(status)}")


def device_attribute(device, number):
    value = c_int()
    call("cuDeviceGetAttribute", byref(value), number, device)
    return value.value


def open_device(arch, is_original):
    device, context = c_int(), c_void_p()
    call("cuInit", 0)
    call("cuDeviceGet", byref(device), 0)
    major, minor = device_attribute(device, 75), device_attribute(device, 76)
    if is_original and (major != arch // 10 or minor < arch % 10):
        finish(2, f"cannot set up: the kernel is for sm_{arch}, and this GPU is sm_{major}{minor}")
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    call("cuCtxSetCurrent", context)
    return device.value


def map_regions(regions, device):
    """Maps zeros at the regions' own addresses where those are free. Returns how far each had to move."""
    groups, moves = [], []
    for start, size in sorted((int(address, 16), size) for address, size in regions):
        if not groups or start >= groups[-1]["end"]:
            groups.append({"start": start - start % RESERVE_STEP, "regions": []})
        groups[-1]["end"] = -(-(start + size) // RESERVE_STEP) * RESERVE_STEP
        groups[-1]["regions"].append((start, size))
    on_device = (c_int * 8)(1, 0, 1, device)  # CUmemAllocationProp: pinned, on this device
    read_write = (c_int * 3)(1, device, 3)  # CUmemAccessDesc
    for group in groups:
        got = c_uint64()
        call("cuMemAddressReserve", byref(got), c_size_t(group["end"] - group["start"]), c_size_t(0), c_uint64(group["start"]), c_uint64(0))
        moves.append((group["start"], group["end"], got.value - group["start"]))
        for start, size in group["regions"]:
            handle, address = c_uint64(), c_uint64(start + moves[-1][2])
            call("cuMemCreate", byref(handle), c_size_t(size), on_device, c_uint64(0))
            call("cuMemMap", address, c_size_t(size), c_size_t(0), handle, c_uint64(0))
            call("cuMemSetAccess", address, c_size_t(size), read_write, c_size_t(1))
            call("cuMemsetD8_v2", address, 0, c_size_t(size))
    return moves


def moved(address, moves):
    return address + next((distance for start, end, distance in moves if start <= address < end), 0)


def with_pointers_moved(data, moves):
    words = (data[at:at + 8] for at in range(0, len(data), 8))
    return b"".join(moved(int.from_bytes(word, "little"), moves).to_bytes(8, "little") if len(word) == 8 else word for word in words)


def write(address, data):
    call("cuMemcpyHtoD_v2", c_uint64(address), data, c_size_t(len(data)))


def address_of(place, module, moves):
    if "variable" not in place:
        return moved(int(place["address"], 16), moves)
    start = c_uint64()
    call("cuModuleGetGlobal_v2", byref(start), None, module, place["variable"].encode())
    return start.value + place["offset"]


def fill_memory(plan, values, module, moves):
    if plan["data"]:
        with open(HERE / "memory.bin", "rb") as file:
            for address, size in plan["data"]:
                write(moved(int(address, 16), moves), file.read(size))
    for value in values:
        write(address_of(value, module, moves), with_pointers_moved(bytes.fromhex(value["bytes"]), moves) * value.get("times", 1))


class Attribute(ctypes.Structure):
    _fields_ = [("id", c_uint64), ("value", c_uint * 16)]


class Launch(ctypes.Structure):
    _fields_ = [("sizes", c_uint * 6), ("shared", c_uint), ("stream", c_void_p), ("attributes", ctypes.POINTER(Attribute)), ("count", c_uint)]


def most_shared(device, function, blocks):
    """The most dynamic shared memory with which so many blocks fit on an SM."""
    per_block, per_sm, reserved = (device_attribute(device, number) for number in (97, 81, 111))
    fixed = c_int()
    call("cuFuncGetAttribute", byref(fixed), 1, function)
    return max(0, min(per_block, per_sm // blocks // SHARED_STEP * SHARED_STEP - reserved) - fixed.value)


def launch(plan, function, parameters):
    grid = plan["grid"]
    if plan["countsClusters"] and plan["cluster"]:
        grid = [blocks // size for blocks, size in zip(grid, plan["cluster"])]
    wanted = [(4, plan["cluster"])] * bool(plan["cluster"]) + [(2, [1])] * plan["cooperative"]
    attributes = (Attribute * 2)(*(Attribute(kind, (c_uint * 16)(*value)) for kind, value in wanted))
    call("cuFuncSetAttribute", function, 8, plan["sharedBytes"])  # the most dynamic shared memory
    if plan["cluster"]:
        call("cuFuncSetAttribute", function, 14, 1)  # allows a cluster of more than 8 blocks
    buffer = ctypes.create_string_buffer(parameters, len(parameters))
    pointers = (c_void_p * len(plan["offsets"]))(*(ctypes.addressof(buffer) + offset for offset in plan["offsets"]))
    config = Launch((c_uint * 6)(*grid, *plan["block"]), plan["sharedBytes"], None, attributes, len(wanted))
    call("cuLaunchKernelEx", byref(config), function, pointers, None)


def read_back(place, module, moves):
    word = c_uint(0)
    call("cuMemcpyDtoH_v2", byref(word), c_uint64(address_of(place, module, moves)), c_size_t(place["size"]))
    return word.value


def judge(result, module, moves):
    if result["expected"] is None:
        finish(0, f"This GPU gave {read_back(result, module, moves):#x}. Run an -O0 build of kernel.ptx with --cubin to see what is right.")
    for place in [result, *result.get("others", [])]:
        if (word := read_back(place, module, moves)) != int(place["expected"], 16):
            remark = f" Faultline predicted {place['predicted']}." if place.get("predicted") else ""
            finish(1, f"The PTX gives {place['expected']}, and this GPU gave {word:#x}.{remark}")
    finish(0, f"The PTX gives {result['expected']}, and so did this GPU.")


def main():
    global driver
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--without-cause", action="store_true", help="leave the bad value out; a clean run then confirms the diagnosis")
    parser.add_argument("--cubin", type=Path, help="another build of the kernel; a clean run then confirms the fix")
    parser.add_argument("--kernel", help="its mangled name in that build, if that differs")
    parser.add_argument("--seconds", type=float, default=20, help="when to call it a hang (default: 20)")
    options = parser.parse_args()
    try:
        plan = json.loads((HERE / "launch.json").read_text(encoding="utf-8"))
        image = (options.cubin or HERE / "kernel.cubin").read_bytes()
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except (OSError, ValueError) as error:
        finish(2, f"cannot set up: {error}")
    regions, values = plan["regions"], plan["values"]
    if options.without_cause:
        mend = plan["withoutCause"] or finish(2, "cannot set up: no one value is known to be the cause")
        regions, values = regions + mend["regions"], values + mend["values"]
        plan.update(parameters=mend["parameters"], sharedBytes=mend["sharedBytes"])

    device = open_device(plan["arch"], is_original=not options.cubin)
    moves = map_regions(regions, device)
    for limit, size in ((0, plan["stackBytes"]), (2, plan["heapBytes"])):
        if size:
            call("cuCtxSetLimit", limit, c_size_t(size))
    if plan["data"] and any(distance for _, _, distance in moves):
        print("The memory's own addresses are taken, so pointers inside it are stale. Another run may find them free.", file=sys.stderr)
    module, function = c_void_p(), c_void_p()
    call("cuModuleLoadData", byref(module), image)
    call("cuModuleGetFunction", byref(function), module, (options.kernel or plan["kernel"]).encode())
    if plan["blocksPerSm"]:
        plan["sharedBytes"] = max(plan["sharedBytes"], most_shared(device, function, plan["blocksPerSm"]))
    fill_memory(plan, values, module, moves)
    launch(plan, function, with_pointers_moved(bytes.fromhex(plan["parameters"]), moves))

    deadline = time.monotonic() + options.seconds
    while (status := driver.cuStreamQuery(None)) == NOT_READY:
        if time.monotonic() > deadline:
            finish(1, f"The kernel hangs: it still runs after {options.seconds:g} s.")
        time.sleep(0.01)
    status = status or driver.cuCtxSynchronize()
    if not status and plan.get("result"):
        judge(plan["result"], module, moves)
    finish(*((1, f"The kernel failed: {error_text(status)}.") if status else (0, "The kernel ran clean.")))


if __name__ == "__main__":
    try:
        main()
    except (OSError, AttributeError) as error:  # a file that is missing, or a driver too old to have a function
        finish(2, f"cannot set up: {error}")
