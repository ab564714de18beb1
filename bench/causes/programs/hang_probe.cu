// Removes repeated k-mers with an open-addressing set.
#include "util.cuh"
constexpr unsigned EMPTY = 0xffffffffu;

__global__ void encode(const char* bases, unsigned* kmers, int n, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned code = 0;
  for (int j = 0; j < k; j++) code = code << 2 | (bases[i + j] >> 1 & 3);
  kmers[i] = code;
}

__global__ void clear(unsigned* table, int capacity) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < capacity) table[i] = EMPTY;
}

__device__ unsigned mix(unsigned x) {
  x ^= x >> 16;
  x *= 0x85ebca6bu;
  x ^= x >> 13;
  return x;
}

__global__ void insert(const unsigned* kmers, int n, unsigned* table, unsigned mask, int* counts) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned key = kmers[i];
  unsigned slot = mix(key) & mask;
  unsigned long long deadline = now_ns() + LIMIT_NS;
  while (true) {
    unsigned seen = atomicCAS(&table[slot], EMPTY, key);
    if (seen == EMPTY || seen == key) break;
    slot = (slot + 1) & mask;
    if (slot == 0 && now_ns() > deadline) return;
  }
  atomicAdd(&counts[slot], 1);
}

__global__ void singletons(const int* counts, int capacity, int* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int here = __syncthreads_count(i < capacity && counts[i] == 1);
  if (threadIdx.x == 0) atomicAdd(total, here);
}

int main() {
  const int n = 1060, k = 14, capacity = 1024;
  std::vector<char> read(n + k);
  for (auto& b : read) b = "ACGT"[rnd() >> 12 & 3];
  char* bases = upload("bases", read);
  unsigned* kmers = zeros<unsigned>(n);
  unsigned* table = zeros<unsigned>(capacity);
  int* counts = zeros<int>(capacity);
  int* total = zeros<int>(1);
  singletons<<<capacity / 256, 256>>>(counts, capacity, total);
  encode<<<(n + 127) / 128, 128>>>(bases, kmers, n, k);
  clear<<<capacity / 256, 256>>>(table, capacity);
  insert<<<(n + 127) / 128, 128>>>(kmers, n, table, capacity - 1, counts);
  singletons<<<capacity / 256, 256>>>(counts, capacity, total);
  launched();
}
