// The area of a morphing mesh of triangle strips. An index of all ones restarts the strip.
#include "util.cuh"
constexpr int RESTART = -1, TARGETS = 255;
struct Vertex {
  float4 position;
  float4 morph[TARGETS];
};

__global__ void make_grid(Vertex* vertices, int side) {
  int v = blockIdx.x;
  if (threadIdx.x == 0) vertices[v].position = make_float4(v % side, v / side, 0, 1);
  if (threadIdx.x < TARGETS) vertices[v].morph[threadIdx.x] = make_float4(0, 0, (v + threadIdx.x) % 4 * 0.25f, 0);
}

__global__ void blend(Vertex* vertices, const float* weights, int count) {
  int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v >= count) return;
  float z = 0;
  for (int t = 0; t < TARGETS; t++) z += weights[t] * vertices[v].morph[t].z;
  vertices[v].position.z += z;
}

__device__ float area_of(float4 a, float4 b, float4 c) {
  float ux = b.x - a.x, uy = b.y - a.y, uz = b.z - a.z;
  float vx = c.x - a.x, vy = c.y - a.y, vz = c.z - a.z;
  return 0.5f * norm3df(uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx);
}

__global__ void strip_area(const uint16_t* indices, int count, int restart, const Vertex* vertices, float* total) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  float area = 0;
  if (t + 2 < count) {
    int a = indices[t], b = indices[t + 1], c = indices[t + 2];
    if (a != restart && b != restart && c != restart)
      area = area_of(vertices[a].position, vertices[b].position, vertices[c].position);
  }
  for (int o = 16; o; o >>= 1) area += __shfl_down_sync(~0u, area, o);
  if (threadIdx.x % 32 == 0) atomicAdd(total, area);
}

int main() {
  const int side = 12;
  std::vector<uint16_t> strips;
  for (int y = 0; y + 1 < side; y++) {
    for (int x = 0; x < side; x++) {
      strips.push_back(y * side + x);
      strips.push_back((y + 1) * side + x);
    }
    strips.push_back(RESTART);
  }
  uint16_t* indices = upload("indices", strips);
  float* weights = upload("weights", std::vector<float>(TARGETS, 0.01f));
  Vertex* vertices = zeros<Vertex>(side * side);
  float* total = zeros<float>(1);
  printf("vertices %p\n", vertices);
  make_grid<<<side * side, 256>>>(vertices, side);
  blend<<<2, 128>>>(vertices, weights, side * side);
  strip_area<<<(strips.size() + 127) / 128, 128>>>(indices, strips.size(), RESTART, vertices, total);
  launched();
}
