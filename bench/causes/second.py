"""Triton and PyTorch programs with one planted bug each. planted.json says what it is."""
import sys
import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def merge_into_cache(cache, fresh, slot_mapping, page_size, page_stride, WIDTH: tl.constexpr):
    token, d = tl.program_id(0), tl.arange(0, WIDTH)
    slot = tl.load(slot_mapping + token)
    if slot >= 0:
        at = cache + slot // page_size * page_stride + slot % page_size * WIDTH + d
        tl.store(at, tl.load(at) + tl.load(fresh + token * WIDTH + d))


def write_cache():
    slots = torch.arange(128)
    slots[100] = 50_000_000
    merge_into_cache[(128,)](torch.ones(16, 24, 512), torch.ones(128, 512), slots, 24, 24 * 512, 512)


@triton.jit
def mean_pool(out, hidden, starts, WIDTH: tl.constexpr, ROWS: tl.constexpr):
    sequence, r, d = tl.program_id(0), tl.arange(0, ROWS), tl.arange(0, WIDTH)
    first = tl.load(starts + sequence).to(tl.int64)
    total = tl.zeros([ROWS, WIDTH], tl.float32)
    for row in range(0, 64, ROWS):
        total += tl.load(hidden + (first + row + r[:, None]) * WIDTH + d[None, :])
    tl.store(out + sequence * WIDTH + d, tl.sum(total, 0) / 64)


def varlen():
    starts = torch.arange(10, dtype=torch.int32) * 64
    starts[6] = 300_000_000
    mean_pool[(10,)](torch.empty(10, 128), torch.ones(640, 128), starts, 128, 16)


@triton.jit
def expert_matmul(out, x, experts, expert_ids, K, expert_stride, TILE: tl.constexpr):
    tile, r = tl.program_id(0), tl.arange(0, TILE)
    w_at = experts + tl.load(expert_ids + tile).to(tl.int64) * expert_stride + r[:, None] * TILE + r[None, :]
    x_at = x + (tile * TILE + r[:, None]) * K + r[None, :]
    total = tl.zeros([TILE, TILE], tl.float32)
    for _ in range(0, K, TILE):
        total = tl.dot(tl.load(x_at), tl.load(w_at), total)
        x_at, w_at = x_at + TILE, w_at + TILE * TILE
    tl.store(out + (tile * TILE + r[:, None]) * TILE + r[None, :], total)


def sorted_experts():
    ids = (torch.arange(16) // 2).int()
    ids[11] = 2_000_000
    x, experts = torch.ones(1024, 2048, dtype=torch.half), torch.ones(8, 2048, 64, dtype=torch.half)
    expert_matmul[(16,)](torch.empty(1024, 64), x, experts, ids, 2048, 2048 * 64, 64, num_stages=4)


@triton.jit
def quantize(out, x, scale, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, (tl.load(x + at, mask=at < count) / tl.load(scale + at // 128, mask=at < count)).to(tl.int8), mask=at < count)


def null_scale():
    quantize[(20,)](torch.empty(20000, dtype=torch.int8), torch.ones(20000), torch.empty(0), 20000, 1024)


@triton.jit
def head_norms(out, q, batch_stride, head_stride, heads, DIM: tl.constexpr):
    batch, head = tl.program_id(0) // heads, tl.program_id(0) % heads
    row = tl.load(q + batch * batch_stride + head * head_stride + tl.arange(0, DIM)).to(tl.float32)
    tl.store(out + tl.program_id(0), tl.sqrt(tl.sum(row * row)))


def batch_stride():
    q = torch.empty(5, 32, 150000, 128, dtype=torch.int8)
    head_norms[(160,)](torch.empty(160), q, q.stride(0), q.stride(1), 32, 128)


@triton.jit
def sum_tensors(out, pointers, count, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.float32)
    for nth in range(count):
        total += tl.load(tl.multiple_of(tl.load(pointers + nth).to(tl.pointer_type(tl.float32)), 16) + at)
    tl.store(out + at, total)


def odd_view():
    parts = [torch.ones(1024), torch.ones(1024), torch.ones(1025)[1:], torch.ones(1024)]
    sum_tensors[(1,)](torch.empty(1024), torch.tensor([part.data_ptr() for part in parts]), 4, 1024)
    return parts


@triton.jit
def fill_tiles(target, rounds):
    for nth in range(rounds):
        target.store([tl.program_id(0) * 64, nth * 64], tl.full([64, 64], 1.0, tl.float32) * nth)


def freed_target():
    target = torch.ones(8192, 4096)
    descriptor = TensorDescriptor.from_tensor(target, [64, 64])
    fill_tiles[(128,)](descriptor, 64)
    torch.cuda.synchronize()
    import ctypes
    ctypes.CDLL("libcuda.so.1").cuMemFree_v2(ctypes.c_uint64(target.data_ptr()))
    fill_tiles[(128,)](descriptor, 64)
    return target


def compiled_gather():
    picks = torch.zeros(300, 1, dtype=torch.long)
    picks[123] = 999
    torch.compile(lambda x, picks: x.sigmoid().gather(1, picks) * 2)(torch.ones(300, 64), picks)


def take():
    where = torch.arange(900)
    where[500] = 100_000
    torch.ones(64, 64).take(where)


def bag_of_words():
    words = torch.arange(128)
    words[70] = 5000
    F.embedding_bag(words, torch.ones(1000, 32), torch.arange(0, 128, 8), mode="sum")


def select_columns():
    columns = torch.arange(40)
    columns[9] = 640
    torch.ones(50, 128).index_select(1, columns)


torch.set_default_device("cuda")
kept = globals()[sys.argv[1]]()
torch.cuda.synchronize()
