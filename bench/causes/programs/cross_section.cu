// Looks up neutron cross sections on an energy grid, and interpolates between its points.
#include "util.cuh"
constexpr int POINTS = 256, REACTIONS = 4;

// The first position whose value is above the key.
__device__ unsigned upper_bound(const float* values, unsigned count, float key) {
  unsigned low = 0, high = count;
  while (low < high) {
    unsigned middle = (low + high) / 2;
    if (values[middle] <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}

__device__ float total_at(const float* table, size_t point) {
  float sum = 0;
  for (int r = 0; r < REACTIONS; r++) sum += table[point * REACTIONS + r];
  return sum;
}

__global__ void lookup(const float* energy, const float* grid, const float* table, float* sigma, int n) {
  __shared__ float edges[POINTS];
  for (int k = threadIdx.x; k < POINTS; k += blockDim.x) edges[k] = grid[k];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float e = energy[i];
  unsigned segment = upper_bound(edges, POINTS - 1, e) - 1;
  float below = total_at(table, segment);
  float above = total_at(table, segment + 1);
  float t = (e - edges[segment]) / (edges[segment + 1] - edges[segment]);
  sigma[i] = below + t * (above - below);
}

int main() {
  const int n = 2048;
  std::vector<float> grid(POINTS), table(POINTS * REACTIONS), energy(n);
  for (int k = 0; k < POINTS; k++) grid[k] = 0.025f * powf(1.05f, k);
  for (auto& x : table) x = (rnd() % 1000) / 100.f;
  for (auto& e : energy) e = 0.5f + (rnd() % 5000);
  energy[777] = 0.011f;
  float* d_energy = upload("energy", energy);
  float* d_grid = upload("grid", grid);
  float* d_table = upload("table", table);
  float* d_sigma = zeros<float>(n);
  lookup<<<n / 128, 128>>>(d_energy, d_grid, d_table, d_sigma, n);
  launched();
  return 0;
}
