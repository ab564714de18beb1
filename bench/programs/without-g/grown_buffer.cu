// A view keeps the pointer of a buffer that has grown since.
#include "check.cuh"

struct Buffer {
  float* data = nullptr;
  void resize(size_t count) {
    float* old = data;
    GPU_CALL(cudaMalloc(&data, count * sizeof(float)));
    GPU_CALL(cudaFree(old));
  }
};

__global__ void decay(float* weights, int count) {
  for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) weights[at] *= 0.99f;
}

int main() {
  Buffer weights;
  weights.resize(8 << 20);
  float* view = weights.data;  // BUG: taken before the last resize
  weights.resize(64 << 20);
  decay<<<64, 256>>>(view, 8 << 20);
  GPU_CALL(cudaDeviceSynchronize());
}
