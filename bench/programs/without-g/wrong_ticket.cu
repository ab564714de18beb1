// Blocks take turns by a counter, which the host starts at the wrong value.
#include "check.cuh"

__global__ void running_total(float* total, volatile int* turn, const float* parts) {
  if (threadIdx.x != 0) return;
  for (uint64_t start = nanoseconds(); *turn != blockIdx.x && in_time(start);) {}
  *total += parts[blockIdx.x];
  __threadfence();
  *turn = blockIdx.x + 1;
}

int main() {
  float *total, *parts;
  int* turn;
  GPU_CALL(cudaMalloc(&total, 4));
  GPU_CALL(cudaMalloc(&parts, 16 * 4));
  GPU_CALL(cudaMalloc(&turn, 4));
  GPU_CALL(cudaMemset(turn, 1, 4));  // BUG: 0
  running_total<<<16, 32>>>(total, turn, parts);
  GPU_CALL(cudaDeviceSynchronize());
}
