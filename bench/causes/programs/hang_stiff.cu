// Advances the chemistry of each cell by explicit steps that its own rate limits.
#include "util.cuh"
struct Cell {
  double fuel;
  double product;
  double temperature;
};

__global__ void ignite(Cell* cells, const float* kelvin, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) cells[i] = {1.0, 0.0, kelvin[i]};
}

__global__ void rates(const Cell* cells, double* rate, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double t = cells[i].temperature / 300;
  rate[i] = 10 * t * t * t * t;
}

__global__ void react(Cell* cells, const double* rate, int n, double t_end, int* steps_taken) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double fuel = cells[i].fuel, product = cells[i].product;
  double k = rate[i], dt = 0.1 / k;
  int steps = 0;
  for (double t = 0; t < t_end; t += dt) {
    double burnt = dt * k * (fuel - 0.25 * product * product);
    fuel -= burnt;
    product += burnt;
    steps++;
  }
  cells[i].fuel = fuel;
  cells[i].product = product;
  steps_taken[i] = steps;
}

__global__ void total_product(const Cell* cells, int n, double* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double v = i < n ? cells[i].product : 0;
  for (int o = 16; o; o >>= 1) v += __shfl_down_sync(~0u, v, o);
  if (threadIdx.x % 32 == 0) atomicAdd(total, v);
}

int main() {
  const int n = 2000;
  std::vector<float> field(n);
  for (auto& t : field) t = 300 + rnd() % 100;
  field[1234] = 18000;
  float* kelvin = upload("kelvin", field);
  Cell* cells = zeros<Cell>(n);
  double* rate = zeros<double>(n);
  double* total = zeros<double>(1);
  int* steps = zeros<int>(n);
  int blocks = (n + 127) / 128;
  ignite<<<blocks, 128>>>(cells, kelvin, n);
  total_product<<<blocks, 128>>>(cells, n, total);
  rates<<<blocks, 128>>>(cells, rate, n);
  react<<<blocks, 128>>>(cells, rate, n, 1.0, steps);
  total_product<<<blocks, 128>>>(cells, n, total);
  launched();
}
