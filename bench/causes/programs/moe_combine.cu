// Sums the experts' outputs back into token order.
#include <cuda_bf16.h>
#include <algorithm>
#include <numeric>
#include "util.cuh"
struct Routing {
  const int64_t* rows;
  const float* gates;
  int top_k;
};
struct Tensor {
  void* data;
  size_t count;
  template <class T> T* as() const { return static_cast<T*>(data); }
};
template <class T> Tensor tensor(const char* name, const std::vector<T>& v) { return {upload(name, v), v.size()}; }
__device__ float weighted(const Routing& route, const __nv_bfloat16* expert_out, int token, int feature, int hidden) {
  float sum = 0;
  for (int k = 0; k < route.top_k; k++) {
    int choice = token * route.top_k + k;
    int64_t row = route.rows[choice];
    if (row < 0) continue;
    sum += route.gates[choice] * __bfloat162float(expert_out[row * hidden + feature]);
  }
  return sum;
}
__global__ void combine(const __nv_bfloat16* expert_out, Routing route, __nv_bfloat16* residual, int hidden) {
  int token = blockIdx.x;
  for (int feature = threadIdx.x; feature < hidden; feature += blockDim.x) {
    float x = __bfloat162float(residual[token * hidden + feature]);
    residual[token * hidden + feature] = __float2bfloat16(x + weighted(route, expert_out, token, feature, hidden));
  }
}
static std::vector<int> sort_by_expert(int choices, int experts) {
  std::vector<int> expert(choices), order(choices), rows(choices);
  for (auto& e : expert) e = rnd() % experts;
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return expert[a] < expert[b]; });
  for (int i = 0; i < choices; i++) rows[order[i]] = i;
  return rows;
}
int main() {
  const int tokens = 48, top_k = 2, hidden = 512;
  Tensor rows = tensor("rows", sort_by_expert(tokens * top_k, 8));
  Tensor gates = tensor("gates", std::vector<float>(tokens * top_k, 0.5f));
  auto expert_out = zeros<__nv_bfloat16>(tokens * top_k * hidden);
  auto residual = zeros<__nv_bfloat16>(tokens * hidden);
  Routing route{rows.as<int64_t>(), gates.as<float>(), top_k};
  combine<<<tokens, 128>>>(expert_out, route, residual, hidden);
  launched();
}
