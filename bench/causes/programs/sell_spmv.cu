// Sliced ELLPACK product with a damped Jacobi update.
#include "util.cuh"
constexpr int SLICE = 32;
struct Sell {
  int rows;
  const int* slice_start;
  const int* cols;
  const float* vals;
};
static Sell make_sell(int rows, const void* slice_start, const void* cols, const void* vals) {
  return {rows, (const int*)slice_start, (const int*)cols, (const float*)vals};
}
__device__ float row_dot(const Sell& m, int row, const float* x) {
  int slice = row / SLICE;
  int begin = m.slice_start[slice], end = m.slice_start[slice + 1];
  float sum = 0;
  for (int at = begin + row % SLICE; at < end; at += SLICE)
    sum += m.vals[at] * x[m.cols[at]];
  return sum;
}
__global__ void jacobi(Sell m, const float* diag, const float* b, const float* x, float* next, float omega) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m.rows) return;
  float residual = b[row] - row_dot(m, row, x);
  next[row] = x[row] + omega * residual / diag[row];
}
int main() {
  const int side = 48, rows = side * side, width = 5;
  std::vector<int> start, cols(rows * width);
  std::vector<float> vals(rows * width), diag(rows, 4.f), b(rows, 1.f);
  for (int s = 0; s <= rows / SLICE; s++) start.push_back(s * SLICE * width);
  const int steps[width] = {0, -side, -1, 1, side};
  for (int r = 0; r < rows; r++) {
    for (int k = 0; k < width; k++) {
      int c = r + steps[k], at = start[r / SLICE] + k * SLICE + r % SLICE;
      bool inside = c >= 0 && c < rows;
      cols[at] = inside ? c : r;
      vals[at] = !inside ? 0.f : k ? -1.f : 4.f;
    }
  }
  auto d_start = upload("start", start);
  auto d_cols = upload("cols", cols);
  auto d_vals = upload("vals", vals);
  auto d_diag = upload("diag", diag);
  auto d_b = upload("b", b);
  float* x = zeros<float>(rows);
  float* next = zeros<float>(rows);
  Sell m = make_sell(rows, d_start, d_vals, d_cols);
  jacobi<<<(rows + 127) / 128, 128>>>(m, d_diag, d_b, x, next, 0.8f);
  launched();
}
