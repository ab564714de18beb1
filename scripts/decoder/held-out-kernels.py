"""Compiles Triton kernels that use TMA and tensor cores, for validate.ts alone: the libraries have none for sm_100 and later.

Usage: python held-out-kernels.py FOLDER. Needs Triton 3.4 or later, and no GPU.
"""

import itertools
import pathlib
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def split_product(a, b, c, m, n, k, ROWS: tl.constexpr, DEPTH: tl.constexpr, ADDS: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [ROWS, DEPTH])
    right = tl.make_tensor_descriptor(b, [n, k], [k, 1], [128, DEPTH])
    result = tl.make_tensor_descriptor(c, [m, n], [n, 1], [ROWS, 128])
    row, column = tl.program_id(0) * ROWS, tl.program_id(1) * 128
    total = tl.zeros([ROWS, 128], c.dtype.element_ty)
    for at in range(tl.program_id(2) * DEPTH, k, tl.num_programs(2) * DEPTH):
        total = tl.dot(left.load([row, at]), right.load([column, at]).T, total, out_dtype=c.dtype.element_ty)
    if ADDS:
        result.atomic_add([row, column], total)
    else:
        result.store([row, column], tl.maximum(total, 0))


folder = pathlib.Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
TYPES = [("fp16", "fp32"), ("bf16", "fp32"), ("fp32", "fp32"), ("fp8e4nv", "fp32"), ("i8", "i32")]
SHAPES = [(64, 64, False, 4), (128, 32, True, 8)]
for arch, (given, made), (rows, depth, adds, warps) in itertools.product([90, 100, 103, 120, 121], TYPES, SHAPES):
    if arch == 103 and given == "i8":
        continue  # That GPU has no integer tensor cores.
    constants = {"ROWS": rows, "DEPTH": depth, "ADDS": adds}
    signature = {"a": f"*{given}", "b": f"*{given}", "c": f"*{made}", "m": "i32", "n": "i32", "k": "i32"}
    source = ASTSource(split_product, signature | dict.fromkeys(constants, "constexpr"), constants)
    kernel = triton.compile(source, GPUTarget("cuda", arch, 32), {"num_warps": warps})
    (folder / f"{given}-{rows}.sm_{arch}.cubin").write_bytes(kernel.asm["cubin"])
