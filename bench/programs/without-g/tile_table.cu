// A block-sparse product takes its tiles from a table, in which an unused slot is marked with a large number.
#include "check.cuh"
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda;

__global__ void sparse_product(float* out, const half* tiles, const half* dense, const int* table, int per_row) {
  __shared__ half staged[256];
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  for (int slot = 0; slot < per_row; slot++) {
    const half* tile = tiles + 256L * table[blockIdx.x * per_row + slot];
    for (int at = threadIdx.x; at < 256; at += 32) staged[at] = tile[at];
    __syncwarp();
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
    wmma::load_matrix_sync(a, staged, 16);
    wmma::load_matrix_sync(b, dense + 256 * slot, 16);
    wmma::mma_sync(sum, a, b, sum);
  }
  wmma::store_matrix_sync(out + 256 * blockIdx.x, sum, 16, wmma::mem_row_major);
}

int main() {
  const int rows = 40, per_row = 12;
  std::vector<int> slots(rows * per_row, 7);
  slots[17 * per_row + 9] = 99999999;  // BUG: the kernel does not know this mark
  half *tiles, *dense;
  float* out;
  int* table;
  GPU_CALL(cudaMalloc(&tiles, 64 * 512));
  GPU_CALL(cudaMalloc(&dense, per_row * 512));
  GPU_CALL(cudaMalloc(&out, rows * 1024));
  GPU_CALL(cudaMalloc(&table, slots.size() * 4));
  GPU_CALL(cudaMemcpy(table, slots.data(), slots.size() * 4, cudaMemcpyHostToDevice));
  sparse_product<<<rows, 32>>>(out, tiles, dense, table, per_row);
  GPU_CALL(cudaDeviceSynchronize());
}
