// Resamples a recording of many electrodes with a 16.16 fixed-point phase.
#include "util.cuh"
constexpr int CHANNELS = 256;

__global__ void synthesise(float* signal, int frames) {
  for (int f = blockIdx.x; f < frames; f += gridDim.x)
    signal[(size_t)f * CHANNELS + threadIdx.x] = (f + threadIdx.x) % 8;
}

__global__ void channel_means(const float* signal, int frames, float* means) {
  float sum = 0;
  for (int f = blockIdx.x; f < frames; f += gridDim.x) sum += signal[(size_t)f * CHANNELS + threadIdx.x];
  atomicAdd(&means[threadIdx.x], sum / frames);
}

__global__ void resample(const float* signal, int frames, const float* means, float* out, int out_frames, int step) {
  int channel = threadIdx.x;
  float mean = means[channel];
  for (int o = blockIdx.x; o < out_frames; o += gridDim.x) {
    int phase = o * step;
    int frame = min(phase >> 16, frames - 2);
    float fraction = (phase & 0xffff) / 65536.f;
    const float* row = signal + (ptrdiff_t)frame * CHANNELS;
    float a = row[channel];
    float b = row[channel + CHANNELS];
    out[(size_t)o * CHANNELS + channel] = a + fraction * (b - a) - mean;
  }
}

__global__ void power(const float* x, int frames, float* result) {
  float sum = 0;
  for (int f = 0; f < frames; f++) {
    float v = x[(size_t)f * CHANNELS + threadIdx.x];
    sum += v * v;
  }
  result[threadIdx.x] = sum / frames;
}

static void process(int frames, int rate, int out_rate) {
  int out_frames = (long long)frames * out_rate / rate;
  int step = ((long long)rate << 16) / out_rate;
  float* means = zeros<float>(CHANNELS);
  float* result = zeros<float>(CHANNELS);
  float* out = zeros<float>((size_t)out_frames * CHANNELS);
  float* signal = zeros<float>((size_t)frames * CHANNELS);
  printf("signal %p out %p step %d out_frames %d\n", signal, out, step, out_frames);
  fflush(stdout);
  synthesise<<<64, CHANNELS>>>(signal, frames);
  channel_means<<<64, CHANNELS>>>(signal, frames, means);
  resample<<<32, CHANNELS>>>(signal, frames, means, out, out_frames, step);
  power<<<1, CHANNELS>>>(out, out_frames, result);
  CHECK(cudaDeviceSynchronize());
  for (float* p : {means, result, out, signal}) CHECK(cudaFree(p));
}

int main() {
  process(3000, 30000, 1000);
  process(45000, 30000, 1000);
  launched();
}
