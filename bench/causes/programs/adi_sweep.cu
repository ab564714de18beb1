// The implicit half step of ADI heat diffusion: a tridiagonal solve down each column.
#include "util.cuh"
struct Field {
  float* data;
  size_t pitch;
  __device__ float& at(unsigned row, unsigned col) const { return data[row * pitch + col]; }
};
struct Plate {
  unsigned rows, cols;
  float r;
};
__device__ void eliminate(const Plate& p, Field heat, Field upper, unsigned col) {
  float diagonal = 1 + 2 * p.r;
  upper.at(0, col) = -p.r / diagonal;
  heat.at(0, col) /= diagonal;
  for (unsigned k = 1; k < p.rows; k++) {
    float pivot = diagonal + p.r * upper.at(k - 1, col);
    upper.at(k, col) = -p.r / pivot;
    heat.at(k, col) = (heat.at(k, col) + p.r * heat.at(k - 1, col)) / pivot;
  }
}
__device__ void substitute(const Plate& p, Field heat, Field upper, unsigned col) {
  float below = heat.at(p.rows - 1, col);
  for (auto k = p.rows - 2; k >= 0; k--) {
    below = heat.at(k, col) - upper.at(k, col) * below;
    heat.at(k, col) = below;
  }
}
__global__ void sweep_columns(Plate plate, Field heat, Field upper) {
  unsigned col = blockIdx.x * blockDim.x + threadIdx.x;
  if (col >= plate.cols) return;
  eliminate(plate, heat, upper, col);
  substitute(plate, heat, upper, col);
}
int main() {
  Plate plate{64, 256, 0.4f};
  std::vector<float> start(plate.rows * plate.cols);
  for (unsigned y = 0; y < plate.rows; y++) {
    for (unsigned x = 0; x < plate.cols; x++) {
      float dx = x - 128.f, dy = y - 32.f;
      start[y * plate.cols + x] = 20 + 300 * expf(-(dx * dx + dy * dy) / 200);
    }
  }
  Field heat{upload("heat", start), plate.cols};
  Field upper{zeros<float>(start.size()), plate.cols};
  sweep_columns<<<plate.cols / 64, 64>>>(plate, heat, upper);
  launched();
  CHECK(cudaMemcpy(start.data(), heat.data, start.size() * 4, cudaMemcpyDeviceToHost));
  printf("centre %f\n", start[32 * plate.cols + 128]);
}
