// Measures the path of each tracked object. Positions are stored by frame, then by track.
#include "util.cuh"

__device__ float distance(float2 a, float2 b) {
  float dx = a.x - b.x, dy = a.y - b.y;
  return sqrtf(dx * dx + dy * dy);
}

__global__ void to_metres(float2* positions, float scale, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  positions[i].x *= scale;
  positions[i].y *= scale;
}

__global__ void path_length(const float2* positions, const unsigned* frames, float* length, float* fastest, int tracks, size_t pitch) {
  int track = blockIdx.x * blockDim.x + threadIdx.x;
  if (track >= tracks) return;
  unsigned steps = frames[track] - 1;
  float sum = 0, top = 0;
  float2 last = positions[track];
  for (unsigned s = 0; s < steps; s++) {
    float2 next = positions[(s + 1) * pitch + track];
    float d = distance(last, next);
    sum += d;
    top = fmaxf(top, d);
    last = next;
  }
  length[track] = sum;
  fastest[track] = top;
}

int main() {
  const int tracks = 4000, most_frames = 24;
  const size_t pitch = 4096;
  std::vector<float2> positions(most_frames * pitch);
  std::vector<unsigned> frames(tracks);
  for (size_t k = 0; k < positions.size(); k++) positions[k] = make_float2(k % 640, k % 480);
  for (auto& f : frames) f = 2 + rnd() % (most_frames - 1);
  frames[1234] = 0;
  unsigned* d_frames = upload("frames", frames);
  float* d_length = zeros<float>(tracks);
  float* d_fastest = zeros<float>(tracks);
  float2* d_positions = upload("positions", positions);
  int count = positions.size();
  to_metres<<<(count + 255) / 256, 256>>>(d_positions, 0.01f, count);
  path_length<<<(tracks + 127) / 128, 128>>>(d_positions, d_frames, d_length, d_fastest, tracks, pitch);
  launched();
  return 0;
}
