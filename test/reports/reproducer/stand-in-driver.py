"""Usage: stand-in-driver.py SETTINGS_JSON repro.py [ARGUMENT…]

Runs a reproducer against a driver that has no GPU. It holds each call to the real driver's rules,
and at the launch writes what a kernel would have found into seen.json, beside the script.
"""
import ctypes
import json
import runpy
import sys
from pathlib import Path

settings = json.loads(sys.argv[1])
GRAIN = 2 << 20
# An H100's shared memory: the most for a block, that of an SM, and the driver's part of each block's.
SHARED = {97: 227 << 10, 81: 228 << 10, 111: 1024}


class Driver:
    def __init__(self):
        self.has_context = False
        self.reserved, self.mapped, self.usable, self.writes, self.handles = [], [], [], [], []
        self.most_shared = 48 << 10
        self.limits = {}

    def cuInit(self, flags):
        pass

    def cuDeviceGet(self, device, index):
        pass

    def cuDeviceGetAttribute(self, result, attribute, device):
        result._obj.value = divmod(settings.get("arch", 90), 10)[attribute - 75] if attribute in (75, 76) else SHARED[attribute]

    def cuDevicePrimaryCtxRetain(self, context, device):
        context._obj.value = 1

    def cuCtxSetCurrent(self, context):
        self.has_context = context.value == 1

    def cuCtxSetLimit(self, limit, size):
        assert self.has_context
        self.limits[{0: "stack", 2: "heap"}[limit]] = size.value

    def cuFuncGetAttribute(self, result, attribute, function):
        result._obj.value = {1: settings.get("staticShared", 0)}[attribute]

    def cuGetErrorString(self, status, text):
        text._obj.value = {2: b"out of memory", 700: b"an illegal memory access was encountered"}[status]

    def cuMemAddressReserve(self, result, size, alignment, hint, flags):
        assert size.value % GRAIN == 0 and hint.value % GRAIN == 0
        result._obj.value = hint.value + settings.get("shift", 0)
        self.reserved.append((result._obj.value, size.value))

    def cuMemCreate(self, handle, size, properties, flags):
        assert self.has_context and size.value % GRAIN == 0 and list(properties)[:3] == [1, 0, 1]
        self.handles.append(size.value)
        handle._obj.value = len(self.handles)
        return 2 if settings.get("isFull") else 0

    def cuMemMap(self, address, size, offset, handle, flags):
        assert inside(self.reserved, address.value, size.value) and self.handles[handle.value - 1] == size.value
        assert not any(start < address.value + size.value and address.value < start + length for start, length in self.mapped)
        self.mapped.append((address.value, size.value))

    def cuMemSetAccess(self, address, size, access, count):
        assert (address.value, size.value) in self.mapped and access[2] == 3
        self.usable.append((address.value, size.value))

    def cuMemsetD8_v2(self, address, byte, size):
        assert inside(self.usable, address.value, size.value)

    def cuMemcpyHtoD_v2(self, address, data, size):
        assert inside(self.usable, address.value, size.value) and len(data) == size.value
        self.writes.append([hex(address.value), size.value, data[:8].hex()])

    def cuMemcpyDtoH_v2(self, result, address, size):
        assert inside(self.usable, address.value, size.value)
        result._obj.value = settings["result"]

    def cuModuleLoadData(self, module, image):
        assert self.has_context and image[:4] == b"\x7fELF"
        self.image = image

    def cuModuleGetFunction(self, function, module, name):
        assert b".text." + name + b"\0" in self.image

    def cuModuleGetGlobal_v2(self, address, size, module, name):
        assert name + b"\0" in self.image
        address._obj.value = 1 << 40
        self.usable.append((1 << 40, GRAIN))

    def cuFuncSetAttribute(self, function, attribute, value):
        if attribute == 8:
            self.most_shared = value

    def cuLaunchKernelEx(self, config, function, parameters, extra):
        launch = config._obj
        assert launch.shared <= self.most_shared and all(launch.sizes)
        seen = {
            "sizes": list(launch.sizes),
            "attributes": {launch.attributes[nth].id: launch.attributes[nth].value[0] for nth in range(launch.count)},
            "shared": launch.shared,
            "limits": self.limits,
            "first": [hex(ctypes.c_uint64.from_address(each).value) for each in parameters[:2]],
            "mapped": [[hex(start), size] for start, size in self.usable],
            "writes": self.writes,
            "imageSize": len(self.image),
        }
        Path(sys.argv[0]).with_name("seen.json").write_text(json.dumps(seen))

    def cuStreamQuery(self, stream):
        return settings.get("status", 0)

    def cuCtxSynchronize(self):
        pass


def inside(spans, address, size):
    return any(start <= address and address + size <= start + length for start, length in spans)


def load(name):
    if settings.get("hasNoDriver"):
        raise OSError(f"{name}: cannot open shared object file")
    return Driver()


ctypes.CDLL = load
sys.argv = sys.argv[2:]
runpy.run_path(sys.argv[0], run_name="__main__")
