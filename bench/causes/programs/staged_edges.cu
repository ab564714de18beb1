// Message passing on a graph partition. Warp 0 stages edges, and the other warps gather features.
#include "util.cuh"
constexpr int F = 96, TILE = 32;

__global__ void localise(int* sources, int edges, int first_node, int nodes) {
  int e = blockIdx.x * blockDim.x + threadIdx.x;
  if (e >= edges) return;
  int s = sources[e];
  if (s >= first_node && s < first_node + nodes) sources[e] = s - first_node;
}

__global__ void edge_weights(const int* row_start, float* weights) {
  int a = row_start[blockIdx.x], b = row_start[blockIdx.x + 1];
  for (int e = a + threadIdx.x; e < b; e += blockDim.x) weights[e] = rsqrtf(b - a);
}

__global__ void aggregate(const int* row_start, const int* sources, const float* weights, const float* features, float* out) {
  __shared__ int staged[2][TILE];
  __shared__ float staged_weight[2][TILE];
  int begin = row_start[blockIdx.x], end = row_start[blockIdx.x + 1];
  int tiles = (end - begin + TILE - 1) / TILE;
  float acc = 0;
  for (int t = 0; t <= tiles; t++) {
    if (threadIdx.x < 32) {
      int e = begin + t * TILE + threadIdx.x;
      if (e < end) {
        staged[t & 1][threadIdx.x] = sources[e];
        staged_weight[t & 1][threadIdx.x] = weights[e];
      }
    } else if (t > 0) {
      int count = min(TILE, end - begin - (t - 1) * TILE);
      for (int j = 0; j < count; j++) {
        size_t node = staged[(t - 1) & 1][j];
        acc += staged_weight[(t - 1) & 1][j] * features[node * F + threadIdx.x - 32];
      }
    }
    __syncthreads();
  }
  if (threadIdx.x >= 32) out[blockIdx.x * F + threadIdx.x - 32] = fmaxf(acc, 0);
}

int main() {
  const int nodes = 200, first_node = 5000000, degree = 150;
  std::vector<int> starts(nodes + 1), src(nodes * degree);
  for (int i = 0; i <= nodes; i++) starts[i] = i * degree;
  for (auto& s : src) s = first_node + rnd() % nodes;
  src[77 * degree + 75] = 7340021;
  std::vector<float> x(nodes * F);
  for (auto& v : x) v = rnd() % 16 / 16.f;
  int* row_start = upload("row_start", starts);
  int* sources = upload("sources", src);
  float* features = upload("features", x);
  float* weights = zeros<float>(src.size());
  float* out = zeros<float>(x.size());
  localise<<<(src.size() + 255) / 256, 256>>>(sources, src.size(), first_node, nodes);
  edge_weights<<<nodes, 64>>>(row_start, weights);
  CHECK(cudaDeviceSynchronize());
  for (int layer = 0; layer < 2; layer++) {
    aggregate<<<nodes, 32 + F>>>(row_start, sources, weights, features, out);
    std::swap(features, out);
  }
  launched();
}
