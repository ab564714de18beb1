"""Many small optimal transport problems, each iterated inside one program until its budget is spent."""
import torch
import triton
import triton.language as tl

N, PROBLEMS = 64, 12


@triton.jit
def costs(x_ptr, y_ptr, cost_ptr, N: tl.constexpr):
    p = tl.program_id(0)
    i = tl.arange(0, N)
    x = tl.load(x_ptr + p * N + i)
    y = tl.load(y_ptr + p * N + i)
    d = x[:, None] - y[None, :]
    tl.store(cost_ptr + p * N * N + i[:, None] * N + i[None, :], d * d)


@triton.jit
def sinkhorn(cost_ptr, plan_ptr, stop_ptr, eps, iterations, N: tl.constexpr):
    p = tl.program_id(0)
    i = tl.arange(0, N)
    at = p * N * N + i[:, None] * N + i[None, :]
    kernel = tl.exp(-tl.load(cost_ptr + at) / eps)
    u = tl.full((N,), 1.0, tl.float32)
    v = tl.full((N,), 1.0, tl.float32)
    done = 0
    stop = 0
    while (done < iterations) & (stop == 0):
        u = 1.0 / tl.sum(kernel * v[None, :], 1)
        v = 1.0 / tl.sum(kernel * u[:, None], 0)
        done += 1
        stop = tl.load(stop_ptr, volatile=True)
    tl.store(plan_ptr + at, u[:, None] * kernel * v[None, :])


@triton.jit
def objective(cost_ptr, plan_ptr, out_ptr, SIZE: tl.constexpr):
    at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(out_ptr + tl.program_id(0), tl.sum(tl.load(cost_ptr + at) * tl.load(plan_ptr + at)))


def main():
    torch.manual_seed(0)
    x = torch.rand(PROBLEMS, N).cuda()
    y = torch.rand(PROBLEMS, N).cuda()
    cost = torch.empty(PROBLEMS, N, N, device="cuda")
    plan = torch.empty_like(cost)
    out = torch.empty(PROBLEMS, device="cuda")
    stop = torch.zeros(1, dtype=torch.int32).cuda()  # lets the user cancel
    costs[(PROBLEMS,)](x, y, cost, N)
    sinkhorn[(PROBLEMS,)](cost, plan, stop, 0.1, 160, N)
    objective[(PROBLEMS,)](cost, plan, out, N * N)
    print(out.tolist(), flush=True)
    sinkhorn[(PROBLEMS,)](cost, plan, stop, 0.1, 32_000_000, N)
    print("launched", flush=True)
    torch.cuda.synchronize()
    print("finished")


main()
