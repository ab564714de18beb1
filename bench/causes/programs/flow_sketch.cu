// Counts the packets and bytes of network flows in a table with multiplicative hashing.
#include "util.cuh"
struct Packet {
  uint32_t source, target;
  uint32_t bytes;
};
struct Counter {
  unsigned long long packets, bytes;
};

__device__ uint32_t flow_key(const Packet& p) {
  return p.source * 31u + p.target;
}

// Keeps the top bits of the product, which wraps by design.
__device__ uint32_t bucket_of(uint32_t key, int shift) {
  return (key * 2654435761u) >> shift;
}

__global__ void count_flows(const Packet* packets, Counter* table, int n, int shift) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Packet p = packets[i];
  Counter* c = table + bucket_of(flow_key(p), shift);
  atomicAdd(&c->packets, 1ull);
  atomicAdd(&c->bytes, (unsigned long long)p.bytes);
}

__global__ void heaviest(const Counter* table, unsigned long long* best, int buckets) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < buckets) atomicMax(best, table[i].bytes);
}

int main() {
  const int n = 2048, bits = 8, buckets = 1 << bits;
  std::vector<Packet> packets(n);
  for (auto& p : packets) {
    p.source = 1000 + rnd() % 4000;
    p.target = rnd() % 64;
    p.bytes = 40 + rnd() % 1460;
  }
  Packet* d_packets = upload("packets", packets);
  Counter* d_table = zeros<Counter>(buckets);
  auto* d_best = zeros<unsigned long long>(1);
  count_flows<<<n / 256, 256>>>(d_packets, d_table, n, bits);
  launched();
  heaviest<<<1, buckets>>>(d_table, d_best, buckets);
  CHECK(cudaDeviceSynchronize());
  return 0;
}
