"""The elementwise parts of a transformer's feed-forward layer."""
import torch
import triton
import triton.language as tl

TOKENS, WIDTH = 2048, 512


@triton.jit
def rms_norm(x_ptr, gain_ptr, out_ptr, eps, WIDTH: tl.constexpr):
    c = tl.arange(0, WIDTH)
    x = tl.load(x_ptr + tl.program_id(0) * WIDTH + c)
    y = x * tl.rsqrt(tl.sum(x * x) / WIDTH + eps) * tl.load(gain_ptr + c)
    tl.store(out_ptr + tl.program_id(0) * WIDTH + c, y)


@triton.jit
def swiglu(gate_ptr, up_ptr, out_ptr, rows, cols, stride, ROWS: tl.constexpr, COLS: tl.constexpr):
    r = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    c = tl.program_id(1) * COLS + tl.arange(0, COLS)[None, :]
    at = r * stride + c
    inside = c < cols
    gate = tl.load(gate_ptr + at, mask=inside)
    up = tl.load(up_ptr + at, mask=inside)
    tl.store(out_ptr + at, gate * tl.sigmoid(gate) * up, mask=inside & (r < rows))


@triton.jit
def add_residual(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + i, mask=i < n)
    tl.store(x_ptr + i, x + tl.load(y_ptr + i, mask=i < n), mask=i < n)


class FeedForward:
    def __init__(self):
        self.gate_gain = torch.full((WIDTH,), 0.5).cuda()
        self.up_gain = torch.full((WIDTH,), 1.5).cuda()

    def __call__(self, x):
        rows, cols = x.shape
        gate, up, out = (torch.empty_like(x) for _ in range(3))
        print([hex(t.data_ptr()) for t in (x, gate, up, out)], flush=True)
        rms_norm[(rows,)](x, self.gate_gain, gate, 1e-6, WIDTH)
        rms_norm[(rows,)](x, self.up_gain, up, 1e-6, WIDTH)
        grid = (rows, triton.cdiv(cols, 128))
        swiglu[grid](gate, up, out, rows, cols, x.stride(0), 16, 128)
        add_residual[(triton.cdiv(x.numel(), 1024),)](x, out, x.numel(), 1024)
        return x


def main():
    x = (torch.arange(TOKENS * WIDTH) % 16 / 8).reshape(TOKENS, WIDTH).cuda()
    layers = [FeedForward() for _ in range(2)]
    for layer in layers:
        x = layer(x)
    print(x.cpu().mean())


main()
