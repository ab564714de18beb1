// Counts the spheres that hold each probe, through a tree of intervals. Bit 30 of a child marks a leaf.
#include "util.cuh"
constexpr int LEAF = 1 << 30;
struct Node { float lo, hi; int left, right; };
struct Sphere { float x, y, z, radius; int material; };

__global__ void place(Sphere* spheres, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) spheres[i] = {i + 0.5f, 0.1f * sinf(i), 0.1f * cosf(i), 0.45f, i % 5};
}

__global__ void build(Node* nodes, int leaves) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= leaves - 1) return;
  int level = 31 - __clz(i + 1), width = leaves >> level;
  int first = (i + 1 - (1 << level)) * width;
  bool last = width == 2;
  nodes[i] = {float(first), float(first + width), last ? LEAF | first : 2 * i + 1, last ? LEAF | (first + 1) : 2 * i + 2};
}

__device__ __noinline__ float depth_in(const Sphere* spheres, int id, float3 p) {
  const Sphere& s = spheres[id];
  float dx = p.x - s.x, dy = p.y - s.y, dz = p.z - s.z;
  return fmaxf(s.radius - sqrtf(dx * dx + dy * dy + dz * dz), 0);
}

__global__ void query(const Node* nodes, const Sphere* spheres, const float3* probes, float* depth, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float3 p = probes[i];
  int stack[24], top = 0;
  stack[top++] = 0;
  float sum = 0;
  while (top) {
    Node node = nodes[stack[--top]];
    if (p.x < node.lo || p.x >= node.hi) continue;
    if (node.left & LEAF) sum += depth_in(spheres, node.left & ~LEAF, p);
    else stack[top++] = node.left;
    if (node.right & LEAF) sum += depth_in(spheres, node.right, p);
    else stack[top++] = node.right;
  }
  depth[i] = sum;
}

int main() {
  const int leaves = 256, n = 1000;
  Sphere* spheres = zeros<Sphere>(leaves);
  Node* nodes = zeros<Node>(leaves - 1);
  printf("spheres %p nodes %p\n", spheres, nodes);
  std::vector<float3> points(n);
  for (auto& p : points) p = {rnd() % 2560 / 10.f, 0.05f, 0.f};
  float3* probes = upload("probes", points);
  float* depth = zeros<float>(n);
  place<<<1, 256>>>(spheres, leaves);
  build<<<1, 256>>>(nodes, leaves);
  CHECK(cudaDeviceSynchronize());
  query<<<(n + 127) / 128, 128>>>(nodes, spheres, probes, depth, n);
  launched();
  float first;
  CHECK(cudaMemcpy(&first, depth, 4, cudaMemcpyDeviceToHost));
  printf("%f\n", first);
}
