// A grid's axes are swapped, and the kernel tests only the column.
#include "check.cuh"

__global__ void darken(uchar4* image, int width) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column < width) image[size_t(row) * width + column].x /= 2;
}

void darken_all(uchar4* image, int width, int height) {
  dim3 block(16, 16);
  dim3 grid(height / 16, width / 16);  // BUG: width first
  darken<<<grid, block>>>(image, width);
  GPU_CALL(cudaDeviceSynchronize());
}

int main() {
  const int width = 8192, height = 1024;
  uchar4* image;
  GPU_CALL(cudaMalloc(&image, size_t(width) * height * sizeof(uchar4)));
  darken_all(image, width, height);
}
