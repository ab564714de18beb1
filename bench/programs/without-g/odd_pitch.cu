// Rows are read four floats at a time, and their length is no multiple of four.
#include "check.cuh"

__global__ void row_norms(float* norms, const float* rows, int length) {
  const float4* row = reinterpret_cast<const float4*>(rows + size_t(blockIdx.x) * length);
  float sum = 0;
  for (int at = threadIdx.x; at < length / 4; at += blockDim.x) sum += row[at].x * row[at].x + row[at].w * row[at].w + row[at].y * row[at].z;
  atomicAdd(&norms[blockIdx.x], sum);
}

int main() {
  const int count = 64;
  const int length = 770;  // BUG: not padded to 772
  float *rows, *norms;
  GPU_CALL(cudaMalloc(&rows, count * length * sizeof(float)));
  GPU_CALL(cudaMalloc(&norms, count * sizeof(float)));
  row_norms<<<count, 64>>>(norms, rows, length);
  GPU_CALL(cudaDeviceSynchronize());
}
