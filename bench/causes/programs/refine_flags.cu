// Marks the cells of a mesh whose residual is large, and saves a record of each for the refiner.
#include "util.cuh"
struct Record {
  float residual, left, right, score;
  float moments[60];
};

__device__ float score_of(float left, float centre, float right) {
  float curvature = fabsf(left - 2 * centre + right);
  return curvature / (fabsf(left) + 2 * fabsf(centre) + fabsf(right) + 1e-6f);
}

__global__ void smooth(const float* in, float* out, int cells) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= cells) return;
  out[i] = 0.5f * in[i] + 0.25f * (in[max(i - 1, 0)] + in[min(i + 1, cells - 1)]);
}

__global__ void mark(const float* residual, Record* records, float tolerance, int cells) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= cells) return;
  float centre = residual[i];
  float left = residual[max(i - 1, 0)];
  float right = residual[min(i + 1, cells - 1)];
  if (centre > tolerance && centre >= left && centre >= right) {
    records[i].residual = centre;
    records[i].left = left;
    records[i].right = right;
    records[i].score = score_of(left, centre, right);
  }
}

struct Level {
  int cells;
  float spacing;
};

int main() {
  Level coarse{8192, 1.f}, fine{8192 * 8, 0.125f};
  std::vector<float> residual(fine.cells);
  for (auto& r : residual) r = (rnd() % 1000) / 1000.f;
  float* d_raw = upload("raw", residual);
  float* d_residual = zeros<float>(fine.cells);
  Record* d_records = zeros<Record>(coarse.cells);
  int blocks = (fine.cells + 255) / 256;
  smooth<<<blocks, 256>>>(d_raw, d_residual, fine.cells);
  mark<<<blocks, 256>>>(d_residual, d_records, 0.85f, fine.cells);
  launched();
  return 0;
}
