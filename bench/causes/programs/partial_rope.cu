// Rotary embedding of the first rotary_dim features of each head, eight at a time.
#include <cuda_fp16.h>
#include "util.cuh"
struct alignas(16) Half8 { __half v[8]; };
struct RopeShape {
  int heads, head_dim, rotary_dim;
  float theta;
};
__device__ __forceinline__ Half8 load8(const __half* p) {
  Half8 out;
  *reinterpret_cast<uint4*>(&out) = *reinterpret_cast<const uint4*>(p);
  return out;
}
__device__ __forceinline__ void store8(__half* p, const Half8& x) {
  *reinterpret_cast<uint4*>(p) = *reinterpret_cast<const uint4*>(&x);
}
__device__ void rotate(Half8& a, Half8& b, int first, int position, const RopeShape& s) {
  for (int i = 0; i < 8; i++) {
    if (2 * (first + i) >= s.rotary_dim) break;
    float sine, cosine;
    __sincosf(position * __powf(s.theta, -2.f * (first + i) / s.rotary_dim), &sine, &cosine);
    float x = __half2float(a.v[i]), y = __half2float(b.v[i]);
    a.v[i] = __float2half(x * cosine - y * sine);
    b.v[i] = __float2half(y * cosine + x * sine);
  }
}
__global__ void rope(__half* q, const int* positions, RopeShape shape) {
  int token = blockIdx.x, head = threadIdx.y, first = threadIdx.x * 8;
  int half_dim = shape.rotary_dim / 2;
  if (first >= half_dim) return;
  __half* row = q + ((size_t)token * shape.heads + head) * shape.head_dim;
  Half8 a = load8(row + first);
  Half8 b = load8(row + half_dim + first);
  rotate(a, b, first, positions[token], shape);
  store8(row + first, a);
  store8(row + half_dim + first, b);
}
int main() {
  const int tokens = 24;
  const float rotary_share = 0.5f;
  RopeShape shape{16, 80, 0, 10000.f};
  shape.rotary_dim = int(shape.head_dim * rotary_share);
  std::vector<__half> q(tokens * shape.heads * shape.head_dim);
  for (auto& x : q) x = __float2half(rnd() % 200 / 100.f - 1);
  std::vector<int> positions(tokens);
  for (int i = 0; i < tokens; i++) positions[i] = 100 + i;
  auto d_q = upload("q", q);
  auto d_positions = upload("positions", positions);
  rope<<<tokens, dim3(4, shape.heads)>>>(d_q, d_positions, shape);
  launched();
}
