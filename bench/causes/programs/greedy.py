"""Greedy decoding for a small draft model, with the argmax and the next embedding fused."""
import torch
import triton
import triton.language as tl

HIDDEN, BATCH = 128, 8
STATE = 65536


@triton.jit
def project(hidden_ptr, weight_ptr, logits_ptr, vocab, HIDDEN: tl.constexpr):
    row = tl.program_id(0)
    token = tl.program_id(1)
    h = tl.arange(0, HIDDEN)
    x = tl.load(hidden_ptr + row * HIDDEN + h)
    w = tl.load(weight_ptr + token * HIDDEN + h)
    tl.store(logits_ptr + row * vocab + token, tl.sum(x * w))


@triton.jit
def log_softmax(logits_ptr, vocab, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    v = tl.arange(0, BLOCK)
    x = tl.load(logits_ptr + row * vocab + v, mask=v < vocab, other=-float("inf"))
    x -= tl.max(x)
    x -= tl.log(tl.sum(tl.exp(x)))
    tl.store(logits_ptr + row * vocab + v, x, mask=v < vocab)


@triton.jit
def pick_and_embed(logprobs_ptr, table_ptr, tokens_ptr, out_ptr, vocab, table_stride, BLOCK: tl.constexpr, HIDDEN: tl.constexpr):
    row = tl.program_id(0)
    v = tl.arange(0, BLOCK)
    scores = tl.load(logprobs_ptr + row * vocab + v, mask=v < vocab, other=0.0)
    token = tl.argmax(scores, 0, tie_break_left=False)
    tl.store(tokens_ptr + row, token)
    h = tl.arange(0, HIDDEN)
    e = tl.load(table_ptr + token.to(tl.int64) * table_stride + h)
    tl.store(out_ptr + row * HIDDEN + h, e)


def main():
    torch.manual_seed(0)
    # Each token has a row of cached state, whose start is its embedding.
    vocab = 512 + 128
    weight = (torch.randint(-4, 5, (vocab, HIDDEN)) / 32).cuda()
    hidden = (torch.randint(-4, 5, (BATCH, HIDDEN)) / 4).cuda()
    logits = torch.empty(BATCH, vocab, device="cuda")
    tokens = torch.empty(BATCH, dtype=torch.int32, device="cuda")
    table = torch.zeros(vocab, STATE // 4, device="cuda")
    table[:, :HIDDEN] = weight
    print("table", hex(table.data_ptr()), table.numel() * 4, flush=True)
    for step in range(4):
        project[(BATCH, vocab)](hidden, weight, logits, vocab, HIDDEN)
        log_softmax[(BATCH,)](logits, vocab, 1024)
        pick_and_embed[(BATCH,)](logits, table, tokens, hidden, vocab, table.stride(0), 1024, HIDDEN)
        print(step, tokens.tolist(), flush=True)


main()
