"""The weight gradient of a norm layer: rows add into a few partial sums, each under a lock."""
import torch
import triton
import triton.language as tl

ROWS, WIDTH, GROUPS = 24, 128, 4
LIMIT_NS = 40_000_000_000


@triton.jit
def partial_sums(dy_ptr, x_ptr, partial_ptr, locks_ptr, limit, WIDTH: tl.constexpr, GROUPS: tl.constexpr):
    row = tl.program_id(0)
    group = row % GROUPS
    cols = tl.arange(0, WIDTH)
    term = tl.load(dy_ptr + row * WIDTH + cols) * tl.load(x_ptr + row * WIDTH + cols)
    start = tl.extra.cuda.globaltimer()
    while (tl.atomic_cas(locks_ptr + group, 0, 1) == 1) & (tl.extra.cuda.globaltimer() - start < limit):
        pass
    at = partial_ptr + group * WIDTH + cols
    tl.store(at, tl.load(at) + term)
    tl.debug_barrier()
    tl.atomic_xchg(locks_ptr, 0)


@triton.jit
def final_sum(partial_ptr, dw_ptr, WIDTH: tl.constexpr, GROUPS: tl.constexpr):
    cols = tl.arange(0, WIDTH)
    groups = tl.arange(0, GROUPS)
    partial = tl.load(partial_ptr + groups[:, None] * WIDTH + cols[None, :])
    tl.store(dw_ptr + cols, tl.sum(partial, 0))


def backward(dy, x):
    partial = torch.zeros(GROUPS, WIDTH).cuda()
    locks = torch.zeros(GROUPS, dtype=torch.int32).cuda()
    dw = torch.empty(WIDTH, device="cuda")
    partial_sums[(ROWS,)](dy, x, partial, locks, LIMIT_NS, WIDTH, GROUPS)
    print("launched", flush=True)
    torch.cuda.synchronize()
    final_sum[(1,)](partial, dw, WIDTH, GROUPS)
    return dw


def main():
    torch.manual_seed(0)
    x = torch.randn(ROWS, WIDTH).cuda()
    dy = torch.randn(ROWS, WIDTH).cuda()
    print("finished", backward(dy, x)[:4].tolist())


main()
