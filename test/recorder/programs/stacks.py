# Launches from many kinds of Python frame, and prints the stack that Python itself sees at each launch, as JSON.
import asyncio
import ctypes
import json
import sys
import threading

driver = ctypes.CDLL("libcuda.so.1")
driver.stand_in_kernel.restype = ctypes.c_void_p
kernel = ctypes.c_void_p(driver.stand_in_kernel(b"scale", b"", 0))
expected = []


def stack_of_caller():
    frame, frames = sys._getframe(1), []
    while frame:
        frames.append([frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name])
        frame = frame.f_back
    return frames


def launch():
    expected.append(stack_of_caller()), driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)


def generator():
    yield launch()
    yield launch()


async def coroutine():
    await asyncio.sleep(0)
    launch()


def größe_计算(depth):
    return größe_计算(depth - 1) if depth else launch()


class Model:
    def __init__(self):
        launch()

    def __call__(self):
        launch()


# Enough rounds for the interpreter to specialise the calls.
for _ in range(70):
    launch()
    Model()()
    list(generator())
sorted([1, 2], key=lambda _: launch() or 0)
asyncio.run(coroutine())
# These two stacks differ only in their outermost frame.
größe_计算(300)
größe_计算(300)
thread = threading.Thread(target=launch)
thread.start()
thread.join()
# As in a notebook, each of these is freed, and the next is likely to get its address.
for cell in range(20):
    exec(compile("\n" * (cell % 2) + "launch()", f"<célula 🙂 {cell // 2}>", "exec"))
print(json.dumps(expected))
