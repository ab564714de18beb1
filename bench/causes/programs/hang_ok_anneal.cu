// Parallel annealing. Every warp runs its chain, and then thread 0 polishes the best while the others wait on a flag.
#include "util.cuh"
constexpr int CITIES = 64;

__global__ void distances(const float2* at, float* table) {
  float2 a = at[blockIdx.x], b = at[threadIdx.x];
  table[blockIdx.x * CITIES + threadIdx.x] = hypotf(a.x - b.x, a.y - b.y);
}

__global__ void seed(unsigned* states) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  states[i] = i * 2654435761u | 1;
}

__device__ unsigned next(unsigned& s) {
  s ^= s << 13;
  s ^= s >> 17;
  s ^= s << 5;
  return s;
}

__global__ void anneal(const float* table, unsigned* states, float* lengths, int epochs, int polish) {
  __shared__ int tour[CITIES];
  __shared__ volatile int published;
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned state = states[id];
  if (threadIdx.x < CITIES) tour[threadIdx.x] = threadIdx.x;
  if (threadIdx.x == 0) published = 0;
  __syncthreads();
  unsigned long long deadline = now_ns() + LIMIT_NS;
  float length = 0;
  for (int epoch = 1; epoch <= epochs; epoch++) {
    if (threadIdx.x == 0) {
      for (int m = 0; m < polish; m++) {
        int i = 1 + next(state) % (CITIES - 2);
        int a = tour[i - 1], b = tour[i], c = tour[i + 1];
        if (table[a * CITIES + c] < table[a * CITIES + b] + (next(state) & 7)) { tour[i] = c; tour[i + 1] = b; }
      }
      __threadfence_block();
      published = epoch;
    } else if (threadIdx.x >= 32) {
      while (published < epoch && now_ns() < deadline) __nanosleep(100);
    }
    __syncwarp();
    int i = threadIdx.x % (CITIES - 1);
    length += table[tour[i] * CITIES + tour[i + 1]];
    if (__syncthreads_or(now_ns() > deadline)) break;
  }
  lengths[id] = length;
}

int main() {
  std::vector<float2> map(CITIES);
  for (auto& c : map) c = {float(rnd() % 100), float(rnd() % 100)};
  float2* at = upload("at", map);
  float* table = zeros<float>(CITIES * CITIES);
  unsigned* states = zeros<unsigned>(8 * 128);
  float* lengths = zeros<float>(8 * 128);
  distances<<<CITIES, CITIES>>>(at, table);
  seed<<<8, 128>>>(states);
  anneal<<<8, 128>>>(table, states, lengths, 10000, 20000);
  launched();
}
