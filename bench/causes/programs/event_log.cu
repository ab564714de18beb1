// Splits each user's events into sessions. Events must be in order of time.
#include "util.cuh"
constexpr int KINDS = 12;

__global__ void to_utc(int* times, const int* zone_of, const int* zone_offset, int n) {
  int e = blockIdx.x * blockDim.x + threadIdx.x;
  if (e < n) times[e] -= zone_offset[zone_of[e]];
}

__global__ void count_kinds(const int* kinds, int n, int* histogram) {
  __shared__ int local[KINDS];
  if (threadIdx.x < KINDS) local[threadIdx.x] = 0;
  __syncthreads();
  int e = blockIdx.x * blockDim.x + threadIdx.x;
  if (e < n) atomicAdd(&local[kinds[e]], 1);
  __syncthreads();
  if (threadIdx.x < KINDS) atomicAdd(&histogram[threadIdx.x], local[threadIdx.x]);
}

__global__ void sessions(const int* first_event, const int* times, const int* kinds, const int* histogram, int users, int kind_count, int gap, float* out) {
  int u = blockIdx.x * blockDim.x + threadIdx.x;
  if (u >= users) return;
  int previous = 0, count = 0;
  float rarity = 0;
  for (int e = first_event[u]; e < first_event[u + 1]; e++) {
    int kind = kinds[e];
    assert(kind >= 0 && kind < kind_count);
    int time = times[e];
    assert(time >= previous);
    count += time - previous > gap;
    rarity += 1.f / histogram[kind];
    previous = time;
  }
  out[u] = rarity / max(count, 1);
}

int main() {
  const int users = 300, each = 20, n = users * each;
  std::vector<int> first(users + 1), t(n), k(n), zone(n);
  for (int u = 0; u <= users; u++) first[u] = u * each;
  for (int u = 0; u < users; u++) {
    int clock = 100000;
    for (int j = 0; j < each; j++) {
      t[u * each + j] = clock += 1 + rnd() % 900;
      k[u * each + j] = rnd() % KINDS;
      zone[u * each + j] = u % 3;
    }
  }
  zone[171 * each + 13] = 3;
  int* first_event = upload("first_event", first);
  int* times = upload("times", t);
  int* kinds = upload("kinds", k);
  int* zone_of = upload("zone_of", zone);
  int* zone_offset = upload("zone_offset", std::vector<int>{0, 3600, 7200, 28800});
  printf("times[3432]=%d times[3433]=%d\n", t[3432], t[3433] - 28800);
  fflush(stdout);
  int* histogram = zeros<int>(KINDS);
  float* out = zeros<float>(users);
  to_utc<<<(n + 255) / 256, 256>>>(times, zone_of, zone_offset, n);
  count_kinds<<<(n + 255) / 256, 256>>>(kinds, n, histogram);
  sessions<<<(users + 63) / 64, 64>>>(first_event, times, kinds, histogram, users, KINDS, 600, out);
  launched();
}
