// Single-pass compaction of lidar returns, chained from tile to tile.
#include "util.cuh"
constexpr int THREADS = 128;
struct TileState {
  int flag;
  int total;
};
__device__ int wait_for(volatile TileState* state) {
  unsigned long long start = now_ns();
  while (state->flag == 0)
    if (now_ns() - start > LIMIT_NS) return 0;
  __threadfence();
  return state->total;
}
__device__ void publish(volatile TileState* state, int total) {
  state->total = total;
  __threadfence();
  state->flag = 1;
}
__device__ int rank_in_block(bool keep, int* warp_totals) {
  unsigned votes = __ballot_sync(~0u, keep);
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (lane == 0) warp_totals[warp] = __popc(votes);
  __syncthreads();
  int rank = __popc(votes & ((1u << lane) - 1));
  for (int w = 0; w < warp; w++) rank += warp_totals[w];
  return rank;
}
__global__ void compact(const float* ranges, float limit, TileState* states, int* kept) {
  __shared__ int warp_totals[THREADS / 32], base;
  int tile = blockIdx.x, i = tile * THREADS + threadIdx.x;
  bool keep = ranges[i] < limit;
  int count = __syncthreads_count(keep);
  if (count == 0) return;
  int rank = rank_in_block(keep, warp_totals);
  if (threadIdx.x == 0) {
    base = tile ? wait_for(states + tile - 1) : 0;
    publish(states + tile, base + count);
  }
  __syncthreads();
  if (keep) kept[base + rank] = i;
}
int main() {
  const int tiles = 16;
  std::vector<float> ranges(tiles * THREADS);
  for (size_t i = 0; i < ranges.size(); i++) ranges[i] = i >= 630 && i < 790 ? 999.f : rnd() % 150;
  auto d_ranges = upload("ranges", ranges);
  auto states = upload("states", std::vector<TileState>(tiles));
  compact<<<tiles, THREADS>>>(d_ranges, 120.f, states, zeros<int>(ranges.size()));
  launched();
}
