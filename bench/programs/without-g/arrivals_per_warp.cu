// An mbarrier expects every thread, and only one of each warp arrives.
#include "check.cuh"
#include <cuda/ptx>

__global__ void partial_sums(float* out, const float* in) {
  __shared__ uint64_t ready;
  __shared__ float sums[4];
  if (threadIdx.x == 0) cuda::ptx::mbarrier_init(&ready, blockDim.x);  // BUG: the number of warps
  __syncthreads();
  float value = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
  if (threadIdx.x % 32 == 0) {
    sums[threadIdx.x / 32] = value;
    cuda::ptx::mbarrier_arrive(&ready);
  }
  for (uint64_t start = nanoseconds(); !cuda::ptx::mbarrier_try_wait_parity(&ready, 0) && in_time(start);) {}
  out[blockIdx.x] = sums[0] + sums[1] + sums[2] + sums[3];
}

int main() {
  float *in, *out;
  GPU_CALL(cudaMalloc(&in, 8 * 128 * 4));
  GPU_CALL(cudaMalloc(&out, 8 * 4));
  partial_sums<<<8, 128>>>(out, in);
  GPU_CALL(cudaDeviceSynchronize());
}
