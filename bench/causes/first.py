"""Triton and PyTorch programs with one planted bug each. planted.json says what it is."""
import sys
import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def rotary(q, cos_sin, positions, q_stride, unit_stride, heads, HALF: tl.constexpr, TOKENS: tl.constexpr):
    tokens, d = tl.program_id(0) * TOKENS + tl.arange(0, TOKENS), tl.arange(0, HALF)
    at = tl.load(positions + tokens)[:, None] * 2 * HALF + d[None, :]
    cos, sin = tl.load(cos_sin + at), tl.load(cos_sin + at + HALF)
    for head in range(heads):
        first = q + tokens[:, None] * q_stride + (head * 2 * HALF + d[None, :]) * unit_stride
        a, b = tl.load(first), tl.load(first + HALF)
        tl.store(first, a * cos - b * sin)
        tl.store(first + HALF, b * cos + a * sin)


def rope():
    positions = torch.arange(256)
    positions[141] = 1 << 33
    rotary[(16,)](torch.ones(256, 8, 128), torch.ones(256, 128), positions, 1024, 1, 8, 64, 16)


@triton.jit
def grouped_gemm(a_list, b_list, c_list, K, TILE: tl.constexpr):
    group, r = tl.program_id(0), tl.arange(0, TILE)
    a = tl.load(a_list + group).to(tl.pointer_type(tl.float16))
    b = tl.load(b_list + group).to(tl.pointer_type(tl.float16))
    total = tl.zeros([TILE, TILE], tl.float32)
    for k in range(0, K, TILE):
        total += tl.dot(tl.load(a + r[:, None] * K + k + r[None, :]), tl.load(b + (k + r[:, None]) * TILE + r[None, :]))
    tl.store(tl.load(c_list + group).to(tl.pointer_type(tl.float32)) + r[:, None] * TILE + r[None, :], total)


def host_expert():
    a, b, c = ([torch.ones(32 * 256, dtype=kind) for _ in range(6)] for kind in (torch.half, torch.half, torch.float))
    b[4] = torch.ones(32 * 256, dtype=torch.half, device="cpu")
    grouped_gemm[(6,)](*(torch.tensor([t.data_ptr() for t in each]) for each in (a, b, c)), 256, 32)
    return a, b, c


@triton.jit
def log_sum_exp(out, logits, row_stride, vocabulary, first_row, BLOCK: tl.constexpr):
    row = first_row + tl.program_id(0)
    total = tl.zeros([BLOCK], tl.float32)
    for start in range(0, vocabulary, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        total += tl.exp(tl.load(logits + row * row_stride + columns, mask=columns < vocabulary, other=-1e4).to(tl.float32))
    tl.store(out + row, tl.log(tl.sum(total)))


def long_logits():
    log_sum_exp[(64,)](torch.empty(16800), torch.empty(16800, 128256, dtype=torch.bfloat16), 128256, 128256, 16736, 2048)


@triton.jit(debug=True)
def pick_adapter(out, adapters, slots, count, WIDTH: tl.constexpr):
    slot = tl.load(slots + tl.program_id(0))
    tl.device_assert((slot >= 0) & (slot < count), "slot out of range")
    d = tl.arange(0, WIDTH)
    tl.store(out + tl.program_id(0) * WIDTH + d, tl.load(adapters + slot * WIDTH + d))


def adapter():
    slots = torch.zeros(40, dtype=torch.int32)
    slots[29] = 12
    pick_adapter[(40,)](torch.empty(40, 256), torch.ones(8, 256), slots, 8, 256)


@triton.jit
def copy_heads(source, target, batch):
    target.store([0, tl.program_id(0) * 32, 0], source.load([batch, tl.program_id(0) * 32, 0]))


def big_batch():
    x, y = torch.ones(4, 512, 64), torch.ones(1, 512, 64)
    source = TensorDescriptor(x, [400000, 512, 64], [512 * 64, 64, 1], [1, 32, 64])
    copy_heads[(16,)](source, TensorDescriptor.from_tensor(y, [1, 32, 64]), 300000)


@triton.jit
def lora_shrink(out, x, weights, lora_ids, lengths, weight_stride, K, RANK: tl.constexpr, BK: tl.constexpr):
    sequence, r, k = tl.program_id(0), tl.arange(0, RANK), tl.arange(0, BK)
    lora = tl.load(lora_ids + sequence)
    if (lora == -1) | (tl.load(lengths + sequence) == 0):
        return
    total = tl.zeros([RANK], tl.float32)
    for start in range(0, K, BK):
        w = tl.load(weights + lora * weight_stride + r[:, None] * K + start + k[None, :])
        total += tl.sum(w * tl.load(x + sequence * K + start + k)[None, :], 1)
    tl.store(out + sequence * RANK + r, total)


def lora():
    ids = torch.arange(24) % 4
    ids[17] = 9_999_999
    lora_shrink[(24,)](torch.empty(24, 16), torch.ones(24, 1024), torch.ones(4, 16, 1024), ids, torch.ones(24, dtype=torch.int32), 16384, 1024, 16, 128)


def advanced_index():
    rows = torch.arange(300) % 50
    rows[211] = 50
    torch.ones(50, 7)[rows]


def gather_logits():
    targets = torch.zeros(64, 33, 1, dtype=torch.long)
    targets[40, 5] = -100
    torch.ones(64, 33, 500).gather(2, targets)


def index_add():
    nodes = torch.arange(1000) % 90
    nodes[654] = 4000
    torch.zeros(90, 48).index_add_(0, nodes, torch.ones(1000, 48))


def segmentation_loss():
    labels = torch.zeros(2, 16, 16, dtype=torch.long)
    labels[1, 3, 9] = 255
    F.cross_entropy(torch.ones(2, 19, 16, 16), labels)


def unpool():
    where = torch.arange(256).view(1, 1, 16, 16) * 2
    where[0, 0, 7, 3] = 5000
    F.max_unpool2d(torch.ones(1, 1, 16, 16), where, 2)


torch.set_default_device("cuda")
kept = globals()[sys.argv[1]]()
torch.cuda.synchronize()
