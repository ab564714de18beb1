"""The attention weights of a graph's edges, with the edge list in a reused workspace."""
import torch
import triton
import triton.language as tl


@triton.jit
def leaky_relu(x, slope):
    return tl.where(x > 0, x, x * slope)


@triton.jit
def edge_weights(dst, edge_score, node_score, weights, totals, n_edges, capacity, slope, BLOCK: tl.constexpr):
    edges = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = edges < n_edges
    stored = edges < capacity
    node = tl.load(dst + edges, mask=stored, other=0)
    own = tl.load(edge_score + edges, mask=live, other=0.0)
    theirs = tl.load(node_score + node, mask=stored, other=0.0)
    weight = tl.exp(leaky_relu(own + theirs, slope))
    tl.store(weights + edges, weight, mask=live)
    tl.atomic_add(totals + node, weight, mask=live)


class Workspace:
    def __init__(self, words):
        self.words = words
        self.memory = torch.empty(words, dtype=torch.int32, device="cuda")

    def put(self, values):
        view = self.memory.view(values.dtype)[: values.numel()]
        view.copy_(values)
        return view


def main():
    torch.manual_seed(0)
    nodes, n_edges = 500, 3000
    workspace = Workspace(4096)
    workspace.put(torch.rand(4096))  # the last layer's activations
    dst = workspace.put(torch.randint(nodes, (n_edges,), dtype=torch.int32))
    edge_score = torch.randn(n_edges).cuda()
    node_score = torch.randn(nodes).cuda()
    weights = torch.empty(n_edges, device="cuda")
    totals = torch.zeros(nodes).cuda()
    grid = (triton.cdiv(n_edges, 256),)
    edge_weights[grid](dst, edge_score, node_score, weights, totals, n_edges, workspace.words, 0.2, BLOCK=256)
    print("launched", flush=True)
    torch.cuda.synchronize()


main()
