"""A split-K product whose parts add to the output in a fixed order."""
import torch
import triton
import triton.language as tl


@triton.jit
def now_ns():
    return tl.inline_asm_elementwise("mov.u64 $0, %globaltimer;", "=l", [], dtype=tl.int64, is_pure=False, pack=1)


@triton.jit
def wait_turn(turn, part):
    deadline = now_ns() + 40_000_000_000
    while (tl.atomic_add(turn, 0, sem="acquire") != part) & (now_ns() < deadline):
        pass


@triton.jit
def split_k(a, b, c, turns, N, K, PARTS: tl.constexpr, TILE: tl.constexpr):
    tile = tl.program_id(0)
    part = tl.program_id(1)
    rows = tl.arange(0, TILE)
    cols = tile * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(part * TILE, K, PARTS * TILE):
        k = start + tl.arange(0, TILE)
        left = tl.load(a + rows[:, None] * K + k[None, :])
        right = tl.load(b + k[:, None] * N + cols[None, :])
        total += tl.dot(left, right)
    wait_turn(turns + tile, part)
    out = c + rows[:, None] * N + cols[None, :]
    if part > 0:
        total += tl.load(out, cache_modifier=".cg")
    tl.store(out, total)
    tl.debug_barrier()
    tl.atomic_xchg(turns + tile, part + 1, sem="release")


def main():
    N, K = 128, 512
    a = torch.randn(32, K).half().cuda()
    b = torch.randn(K, N).half().cuda()
    c = torch.empty(32, N, device="cuda")
    turns = torch.zeros(N // 32, dtype=torch.int32).cuda()
    for step in range(2):
        torch.cuda.synchronize()
        split_k[(N // 32, 4)](a, b, c, turns, N, K, PARTS=4, TILE=32)
    print("launched", flush=True)
    torch.cuda.synchronize()


main()
