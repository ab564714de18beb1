// Emits one sort key for each screen tile that a Gaussian splat touches.
#include "util.cuh"
constexpr int TILE = 16;
struct Splat { float x, y, radius, depth; };
struct alignas(16) Item {
  unsigned long long key;
  unsigned splat, frame;
};
struct Queue {
  Item* items;
  unsigned* count;
};
struct Rect { int x0, y0, x1, y1; };
__device__ int clampi(int v, int lo, int hi) { return min(max(v, lo), hi); }
__device__ Rect cover(const Splat& s, int2 tiles) {
  return {clampi((s.x - s.radius) / TILE, 0, tiles.x), clampi((s.y - s.radius) / TILE, 0, tiles.y),
          clampi((s.x + s.radius) / TILE + 1, 0, tiles.x), clampi((s.y + s.radius) / TILE + 1, 0, tiles.y)};
}
__global__ void emit_keys(const Splat* splats, int n, int2 tiles, Queue queue, unsigned frame) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Splat s = splats[i];
  Rect r = cover(s, tiles);
  unsigned slot = atomicAdd(queue.count, (r.x1 - r.x0) * (r.y1 - r.y0));
  for (int y = r.y0; y < r.y1; y++)
    for (int x = r.x0; x < r.x1; x++) {
      unsigned long long tile = y * tiles.x + x;
      queue.items[slot++] = {tile << 32 | __float_as_uint(s.depth), (unsigned)i, frame};
    }
}
int main() {
  const int n = 4096, width = 1280, height = 720, capacity = 131072;
  std::vector<Splat> splats(n);
  for (auto& s : splats) {
    s.x = rnd() % width;
    s.y = rnd() % height;
    s.radius = 24 + rnd() % 16;
    s.depth = 1 + rnd() % 1000 / 10.f;
  }
  auto d_splats = upload("splats", splats);
  Queue queue;
  queue.count = zeros<unsigned>(1);
  queue.items = zeros<Item>(capacity);
  printf("items %p count %p\n", queue.items, queue.count);
  int2 tiles = make_int2(width / TILE, height / TILE);
  for (unsigned frame = 0; frame < 60; frame++) {
    emit_keys<<<n / 256, 256>>>(d_splats, n, tiles, queue, frame);
    launched();
  }
}
