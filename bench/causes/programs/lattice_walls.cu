// D2Q9 streaming with bounce-back from moving walls.
#include "util.cuh"
struct Walls {
  const unsigned char* id;
  const float2* velocity;
  int count;
};
struct Domain {
  int nx, ny;
  const float* f;
  float* next;
  Walls walls;
};
__constant__ int EX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, EY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant__ int OPPOSITE[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__device__ float weight(int q) { return q == 0 ? 4.f / 9 : q < 5 ? 1.f / 9 : 1.f / 36; }
__device__ float wall_push(const Walls& walls, int wall, int q) {
  float2 u = walls.velocity[wall - 1];
  return 6.f * weight(q) * (EX[q] * u.x + EY[q] * u.y);
}
__global__ void stream(const Domain* d) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x >= d->nx) return;
  int sites = d->nx * d->ny, here = y * d->nx + x;
  if (d->walls.id[here]) return;
  for (int q = 0; q < 9; q++) {
    int from = (y - EY[q]) * d->nx + x - EX[q];
    int wall = d->walls.id[from];
    d->next[q * sites + here] = wall ? d->f[OPPOSITE[q] * sites + here] + wall_push(d->walls, wall, q) : d->f[q * sites + from];
  }
}
int main() {
  const int nx = 96, ny = 48;
  std::vector<unsigned char> id(nx * ny);
  for (int y = 0; y < ny; y++)
    for (int x = 0; x < nx; x++)
      id[y * nx + x] = y == ny - 1 ? 2 : (y == 0 || x == 0 || x == nx - 1) ? 1 : 0;
  std::vector<float2> velocity = {{0, 0}, {0.1f, 0}};
  std::vector<float> f(9 * nx * ny, 1.f / 9);
  Domain host{nx, ny, f.data(), nullptr, {id.data(), velocity.data(), 2}};
  Domain device = host;
  device.f = upload("f", f);
  device.next = zeros<float>(f.size());
  device.walls.id = upload("id", id);
  auto d_domain = upload("domain", std::vector<Domain>{device});
  stream<<<dim3(1, ny), 96>>>(d_domain);
  launched();
  CHECK(cudaFree(device.next));
  return 0;
}
