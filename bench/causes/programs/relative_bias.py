"""Adds a learned bias for the distance between two events to their attention scores."""
import torch
import triton
import triton.language as tl

EVENTS, HEADS = 64, 16
BUCKETS = 512
HORIZON_SECONDS = 30 * 86400


@triton.jit
def scale_scores(scores_ptr, factor, SIZE: tl.constexpr):
    at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(scores_ptr + at, tl.load(scores_ptr + at) * factor)


@triton.jit
def add_bias(scores_ptr, times_ptr, bias_ptr, max_distance, EVENTS: tl.constexpr, HEADS: tl.constexpr):
    query = tl.program_id(0)
    head = tl.program_id(1)
    keys = tl.arange(0, EVENTS)
    distance = tl.load(times_ptr + query) - tl.load(times_ptr + keys)
    bucket = tl.minimum(tl.maximum(distance, 0), max_distance)
    bias = tl.load(bias_ptr + bucket * HEADS + head)
    at = (head * EVENTS + query) * EVENTS + keys
    tl.store(scores_ptr + at, tl.load(scores_ptr + at) + bias)


def history():
    """Most events are seconds apart, and the user comes back once after a long time."""
    gaps = torch.randint(1, 6, (EVENTS,), dtype=torch.int32)
    gaps[60] = 90 * 86400
    return gaps.cumsum(0).to(torch.int32)


def attend(scores, times, bias):
    scale_scores[(HEADS * EVENTS,)](scores, 0.125, EVENTS)
    add_bias[(EVENTS, HEADS)](scores, times, bias, HORIZON_SECONDS, EVENTS, HEADS)
    return scores


def main():
    torch.manual_seed(0)
    scores = torch.randn(HEADS, EVENTS, EVENTS).cuda()
    bias = torch.randn(BUCKETS, HEADS).cuda()
    times = history().cuda()
    attend(scores, times, bias)
    print("launched", flush=True)
    torch.cuda.synchronize()
    print("finished")


main()
