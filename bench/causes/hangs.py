"""A Triton kernel that hangs, and a busy program that does not. planted.json says why."""
import sys
import torch
import triton
import triton.language as tl


@triton.jit
def add_splits(out, counters, splits, BLOCK: tl.constexpr):
    tile = tl.program_id(0)
    tl.atomic_add(out + tile * BLOCK + tl.arange(0, BLOCK), 1.0)
    if (tile != 2) | (tl.program_id(1) != 1):
        tl.atomic_add(counters + tile, 1)
    deadline = tl.extra.cuda.globaltimer() + 20_000_000_000
    if tl.program_id(1) == 0:
        while (tl.load(counters + tile, volatile=True) != splits) & (tl.extra.cuda.globaltimer() < deadline):
            pass
        tl.store(out + tile * BLOCK + tl.arange(0, BLOCK), 0.0)


def split_k():
    add_splits[(6, 4)](torch.zeros(6, 256), torch.zeros(6, dtype=torch.int32), 4, 256)


def busy_matmul():
    x = torch.ones(32768, 32768, dtype=torch.bfloat16)
    for _ in range(150):
        x @ x


torch.set_default_device("cuda")
globals()[sys.argv[1]]()
print("launched", flush=True)
torch.cuda.synchronize()
