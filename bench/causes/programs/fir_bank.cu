// A decimating complex FIR filter for each channel of a receiver.
#include "util.cuh"
struct Filter {
  const float* taps;
  int length;
  int decimation;
};
struct Signal {
  const float2* samples;
  int length;
};
__device__ float2 sample_or_zero(const Signal& s, int channel, int i) {
  return i < s.length ? s.samples[(size_t)channel * s.length + i] : make_float2(0, 0);
}
__device__ float2 convolve(const float2* window, const Filter& f) {
  float2 sum = make_float2(0, 0);
  for (int k = 0; k < f.length; k++) {
    sum.x += window[k].x * f.taps[k];
    sum.y += window[k].y * f.taps[k];
  }
  return sum;
}
__global__ void decimate(Signal in, Filter filter, float2* out, int out_length) {
  extern __shared__ float2 tile[];
  int channel = blockIdx.y;
  int first = blockIdx.x * blockDim.x * filter.decimation;
  int span = blockDim.x * filter.decimation + filter.length - 1;
  for (int i = threadIdx.x; i < span; i += blockDim.x)
    tile[i] = sample_or_zero(in, channel, first + i);
  __syncthreads();
  int o = blockIdx.x * blockDim.x + threadIdx.x;
  if (o < out_length)
    out[channel * out_length + o] = convolve(tile + threadIdx.x * filter.decimation, filter);
}
int main() {
  const int channels = 4, length = 8192, n_taps = 256, decimation = 8, threads = 128;
  std::vector<float2> samples(channels * length);
  for (size_t i = 0; i < samples.size(); i++) samples[i] = make_float2(cosf(i * 0.01f), sinf(i * 0.01f));
  std::vector<float> taps(n_taps);
  for (int k = 0; k < n_taps; k++) {
    float t = (k - n_taps / 2 + 0.5f) * 3.14159f / decimation;
    taps[k] = sinf(t) / t / decimation;
  }
  Signal in{upload("samples", samples), length};
  Filter filter{upload("taps", taps), n_taps, decimation};
  int out_length = length / decimation;
  float2* out = zeros<float2>(channels * out_length);
  size_t shared = threads * decimation + n_taps - 1;
  decimate<<<dim3(out_length / threads, channels), threads, shared>>>(in, filter, out, out_length);
  launched();
}
