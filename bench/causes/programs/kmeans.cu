// One Lloyd step of spherical k-means. A block takes a point, and a thread a centroid.
#include "util.cuh"
constexpr int D = 32, K = 128;

__global__ void tf_idf(float* points, const float* idf, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n * D) points[i] = log1pf(points[i]) * idf[i % D];
}

__global__ void normalise(float* points) {
  float v = points[blockIdx.x * D + threadIdx.x];
  float s = v * v;
  for (int o = 16; o; o >>= 1) s += __shfl_xor_sync(~0u, s, o);
  points[blockIdx.x * D + threadIdx.x] = v / sqrtf(s);
}

__global__ void assign(const float* points, const float* centroids, int* counts, float* sums, int k) {
  __shared__ float warp_dist[4];
  __shared__ int warp_best[4];
  const float* p = points + blockIdx.x * D;
  float dist = INFINITY;
  int best = INT_MAX;
  for (int c = threadIdx.x; c < k; c += blockDim.x) {
    float d = 0;
    for (int j = 0; j < D; j++) {
      float t = p[j] - centroids[c * D + j];
      d += t * t;
    }
    if (d < dist) { dist = d; best = c; }
  }
  for (int o = 16; o; o >>= 1) {
    float od = __shfl_down_sync(~0u, dist, o);
    int ob = __shfl_down_sync(~0u, best, o);
    if (od < dist) { dist = od; best = ob; }
  }
  if (threadIdx.x % 32 == 0) { warp_dist[threadIdx.x / 32] = dist; warp_best[threadIdx.x / 32] = best; }
  __syncthreads();
  if (threadIdx.x >= D) return;
  dist = warp_dist[0];
  best = warp_best[0];
  for (int w = 1; w < 4; w++)
    if (warp_dist[w] < dist) { dist = warp_dist[w]; best = warp_best[w]; }
  if (threadIdx.x == 0) atomicAdd(&counts[best], 1);
  atomicAdd(&sums[(size_t)best * D + threadIdx.x], p[threadIdx.x]);
}

__global__ void recentre(float* centroids, const float* sums, const int* counts) {
  if (counts[blockIdx.x]) centroids[blockIdx.x * D + threadIdx.x] = sums[blockIdx.x * D + threadIdx.x] / counts[blockIdx.x];
}

int main() {
  const int n = 600;
  std::vector<float> words(n * D), idf(D);
  for (auto& w : words) w = rnd() % 7;
  for (auto& w : idf) w = 1 + rnd() % 4;
  for (int j = 0; j < D; j++) words[417 * D + j] = 0;
  float *points = upload("points", words), *weights = upload("idf", idf);
  float *centroids = zeros<float>(K * D), *sums = zeros<float>(K * D);
  int* counts = zeros<int>(K);
  tf_idf<<<(n * D + 255) / 256, 256>>>(points, weights, n);
  normalise<<<n, D>>>(points);
  CHECK(cudaMemcpy(centroids, points, K * D * sizeof(float), cudaMemcpyDeviceToDevice));
  assign<<<n, 128>>>(points, centroids, counts, sums, K);
  recentre<<<K, D>>>(centroids, sums, counts);
  launched();
}
