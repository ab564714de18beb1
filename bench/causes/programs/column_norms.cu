// Standardises each column of a batch of matrices, through a strided view.
#include "util.cuh"
struct View {
  float* data;
  int rows, cols;
  long long row_stride, batch_stride;
  __device__ float& at(int batch, int row, int col) const {
    return data[batch * batch_stride + row * row_stride + col];
  }
};

struct Moments {
  float count = 0, mean = 0, m2 = 0;
  __device__ void add(float x) {
    count += 1;
    float delta = x - mean;
    mean += delta / count;
    m2 += delta * (x - mean);
  }
  __device__ float deviation() const { return sqrtf(m2 / count + 1e-5f); }
};

__global__ void standardise(View in, float* out) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, batch = blockIdx.y;
  if (col >= in.cols) return;
  Moments m;
  for (int row = 0; row < in.rows; row++) m.add(in.at(batch, row, col));
  float scale = 1 / m.deviation();
  for (int row = 0; row < in.rows; row++)
    out[(batch * in.rows + row) * in.cols + col] = (in.at(batch, row, col) - m.mean) * scale;
}

View contiguous(float* data, int rows, int cols) {
  long long row_stride = cols, batch_stride = (long long)rows * cols;
  return View{data, rows, cols, batch_stride, row_stride};
}

int main() {
  const int batches = 2, rows = 1200, cols = 384;
  std::vector<float> x(batches * rows * cols);
  for (auto& v : x) v = (rnd() % 16) / 4.f;
  float* d_out = zeros<float>(x.size());
  float* d_x = upload("x", x);
  standardise<<<dim3(cols / 128, batches), 128>>>(contiguous(d_x, rows, cols), d_out);
  launched();
  std::vector<float> out(x.size());
  CHECK(cudaMemcpy(out.data(), d_out, out.size() * 4, cudaMemcpyDeviceToHost));
  printf("%f\n", out[0]);
  return 0;
}
