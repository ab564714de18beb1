// Adds detector hits to a picture of time against channel.
#include "util.cuh"
struct Hit {
  int time_ms;
  int channel;
  float charge;
};

__device__ int row_of(int time_ms, int start_ms, int span_ms, int rows) {
  int elapsed = time_ms - start_ms;
  return elapsed * rows / span_ms;
}

__global__ void calibrate(Hit* hits, const float* gain, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) hits[i].charge *= gain[hits[i].channel];
}

__global__ void accumulate(const Hit* hits, float* picture, int n, int start_ms, int span_ms, int rows, int channels) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Hit hit = hits[i];
  if (hit.time_ms < start_ms || hit.time_ms >= start_ms + span_ms) return;
  int row = row_of(hit.time_ms, start_ms, span_ms, rows);
  float* line = picture + (long long)row * channels;
  atomicAdd(line + hit.channel, hit.charge);
}

int main() {
  const int n = 4096, rows = 1024, channels = 8192;
  const int start_ms = 5000, span_ms = 3600 * 1000;
  std::vector<Hit> hits(n);
  for (int i = 0; i < n; i++) {
    hits[i].time_ms = start_ms + i * 870 + rnd() % 500;
    hits[i].channel = rnd() % channels;
    hits[i].charge = 1 + rnd() % 50;
  }
  std::vector<float> gain(channels, 1.02f);
  float* d_picture = zeros<float>((size_t)rows * channels);
  Hit* d_hits = upload("hits", hits);
  float* d_gain = upload("gain", gain);
  calibrate<<<n / 256, 256>>>(d_hits, d_gain, n);
  CHECK(cudaDeviceSynchronize());
  accumulate<<<n / 256, 256>>>(d_hits, d_picture, n, start_ms, span_ms, rows, channels);
  launched();
  float first;
  CHECK(cudaMemcpy(&first, d_picture, 4, cudaMemcpyDeviceToHost));
  printf("%f\n", first);
  return 0;
}
