"""One matrix-vector product for each adapter, through a table of pointers."""
import torch
import triton
import triton.language as tl


@triton.jit
def grouped_gemv(w_ptrs, row_counts, x, y, K, y_stride, ROWS: tl.constexpr, STEP: tl.constexpr):
    group = tl.program_id(1)
    n_rows = tl.load(row_counts + group)
    if tl.program_id(0) * ROWS >= n_rows:
        return
    w = tl.load(w_ptrs + group).to(tl.pointer_type(tl.float16))
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    total = tl.zeros((ROWS,), tl.float32)
    for start in range(0, K, STEP):
        k = start + tl.arange(0, STEP)
        tile = tl.load(w + rows[:, None] * K + k[None, :], mask=rows[:, None] < n_rows, other=0.0)
        vector = tl.load(x + group * K + k)
        total += tl.sum(tile.to(tl.float32) * vector[None, :], axis=1)
    tl.store(y + group * y_stride + rows, total, mask=rows < n_rows)


class Adapters:
    def __init__(self, weights):
        self.weights = weights
        self.most_rows = max(w.shape[0] for w in weights)
        self.row_counts = torch.tensor([w.shape[0] for w in weights], dtype=torch.int32).cuda()
        halves = [w.half().cuda() for w in weights]
        self.table = torch.tensor([w.data_ptr() for w in halves], dtype=torch.int64).cuda()

    def __call__(self, x):
        groups, K = x.shape
        y = torch.empty(groups, self.most_rows, device="cuda")
        grid = (triton.cdiv(self.most_rows, 16), groups)
        grouped_gemv[grid](self.table, self.row_counts, x, y, K, y.stride(0), ROWS=16, STEP=128)
        return y


def main():
    K = 2048
    adapters = Adapters([torch.full((rows, K), 0.01) for rows in (512, 384, 640)])
    x = torch.randn(3, K).cuda()
    torch.cuda.empty_cache()
    y = adapters(x)
    print("launched", flush=True)
    torch.cuda.synchronize()
    print(y.shape)


main()
