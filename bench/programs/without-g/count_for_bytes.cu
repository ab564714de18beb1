// A buffer is allocated with its count of elements, and not its bytes.
#include "check.cuh"

__global__ void smooth(double* out, const double* in, size_t count) {
  for (size_t at = blockIdx.x * blockDim.x + threadIdx.x + 1; at + 1 < count; at += gridDim.x * blockDim.x)
    out[at] = 0.25 * in[at - 1] + 0.5 * in[at] + 0.25 * in[at + 1];
}

int main() {
  const size_t count = 32 << 20;
  double *signal, *smoothed;
  GPU_CALL(cudaMalloc(&smoothed, count));  // BUG: count * sizeof(double)
  GPU_CALL(cudaMalloc(&signal, count * sizeof(double)));
  GPU_CALL(cudaMemset(signal, 0, count * sizeof(double)));
  smooth<<<256, 256>>>(smoothed, signal, count);
  GPU_CALL(cudaDeviceSynchronize());
}
