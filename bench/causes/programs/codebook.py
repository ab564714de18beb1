"""Vector quantisation: picks the best code for each token, and copies that code's vector."""
import torch
import triton
import triton.language as tl

TOKENS, CODES, WIDTH = 96, 1024, 256


@triton.jit
def similarity(x_ptr, book_ptr, scores_ptr, CODES: tl.constexpr, WIDTH: tl.constexpr):
    token = tl.program_id(0)
    code = tl.program_id(1)
    d = tl.arange(0, WIDTH)
    x = tl.load(x_ptr + token * WIDTH + d)
    c = tl.load(book_ptr + code * WIDTH + d)
    tl.store(scores_ptr + token * CODES + code, tl.sum(x * c))


@triton.jit
def quantise(scores_ptr, book_ptr, out_ptr, ids_ptr, book_stride, CODES: tl.constexpr, WIDTH: tl.constexpr):
    token = tl.program_id(0)
    scores = tl.load(scores_ptr + token * CODES + tl.arange(0, CODES))
    best = tl.argmax(scores, 0)
    d = tl.arange(0, WIDTH)
    vector = tl.load(book_ptr + best * book_stride + d)
    tl.store(out_ptr + token * WIDTH + d, vector)
    tl.store(ids_ptr + token, best)


def encode(x, books, stage):
    book = books[stage]
    scores = torch.empty(TOKENS, CODES, device="cuda")
    out = torch.empty_like(x)
    ids = torch.empty(TOKENS, dtype=torch.int32, device="cuda")
    similarity[(TOKENS, CODES)](x, book, scores, CODES, WIDTH)
    quantise[(TOKENS,)](scores, book, out, ids, books.stride(0), CODES, WIDTH)
    return out, ids


def main():
    torch.manual_seed(0)
    x = torch.randn(TOKENS, WIDTH).cuda()
    books = torch.randn(2, CODES, WIDTH).cuda()
    out, ids = encode(x, books, 0)
    print("launched", flush=True)
    torch.cuda.synchronize()
    print("finished", ids[:4].tolist())


main()
