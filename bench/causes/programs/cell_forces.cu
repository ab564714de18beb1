// Lennard-Jones forces from a cell list in a periodic box.
#include "util.cuh"
struct Cell { int first, count; };
struct Box {
  int n;
  float side;
};
__device__ int wrap(int c, int n) { return c % n; }
__device__ unsigned cell_id(const Box& box, int x, int y, int z) {
  return (wrap(z, box.n) * box.n + wrap(y, box.n)) * box.n + wrap(x, box.n);
}
__device__ float nearest(float d, float side) { return d - side * rintf(d / side); }
__device__ void add_pair(float3& f, float4 a, float4 b, float side) {
  float dx = nearest(a.x - b.x, side), dy = nearest(a.y - b.y, side), dz = nearest(a.z - b.z, side);
  float r2 = dx * dx + dy * dy + dz * dz;
  if (r2 > 6.25f) return;
  float inv6 = 1.f / (r2 * r2 * r2), s = 24.f * inv6 * (2.f * inv6 - 1.f) / r2;
  f.x += s * dx;
  f.y += s * dy;
  f.z += s * dz;
}
__global__ void forces(const float4* atoms, const Cell* cells, Box box, int count, float3* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float4 me = atoms[i];
  float scale = box.n / box.side;
  int cx = me.x * scale, cy = me.y * scale, cz = me.z * scale;
  float3 f = make_float3(0, 0, 0);
  for (int dz = -1; dz <= 1; dz++)
    for (int dy = -1; dy <= 1; dy++)
      for (int dx = -1; dx <= 1; dx++) {
        Cell cell = cells[cell_id(box, cx + dx, cy + dy, cz + dz)];
        for (int j = cell.first; j < cell.first + cell.count; j++)
          if (j != i) add_pair(f, me, atoms[j], box.side);
      }
  out[i] = f;
}
int main() {
  Box box{8, 20.f};
  std::vector<float4> atoms;
  std::vector<Cell> cells;
  auto inside = [](int c) { return (c + 0.1f + rnd() % 800 / 1000.f) * 2.5f; };
  for (int c = 0; c < 512; c++) {
    cells.push_back({(int)atoms.size(), 3 + int(rnd() % 3)});
    for (int k = 0; k < cells.back().count; k++) atoms.push_back(make_float4(inside(c % 8), inside(c / 8 % 8), inside(c / 64), 1));
  }
  int count = atoms.size();
  auto d_atoms = upload("atoms", atoms);
  auto d_cells = upload("cells", cells);
  forces<<<(count + 127) / 128, 128>>>(d_atoms, d_cells, box, count, zeros<float3>(count));
  launched();
}
