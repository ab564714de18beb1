// Kernels that hang, and busy ones that do not. planted.json says why. Every loop gives up after 20 s.
#include "planted.cuh"
#include <cooperative_groups.h>
#include <cuda/atomic>

__device__ inline uint64_t now() { uint64_t time; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)); return time; }
__device__ inline bool in_time(uint64_t start) { return now() - start < 20'000'000'000; }
__device__ inline unsigned in_shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }
__device__ inline void meet(int id, int count) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(count) : "memory"); }
__device__ inline void set_up(uint64_t *bar, int count) { asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(in_shared(bar)), "r"(count)); }
__device__ inline void arrive(uint64_t *bar) { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(in_shared(bar)) : "memory"); }
__device__ inline void await(uint64_t *bar, int parity, uint64_t start) {
  int done;
  do asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }" : "=r"(done) : "r"(in_shared(bar)), "r"(parity) : "memory");
  while (!done && in_time(start));
}
__device__ inline void fetch(void *to, const void *from, int bytes, int expected, uint64_t *bar) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(in_shared(bar)), "r"(expected) : "memory");
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(in_shared(to)), "l"(from), "r"(bytes), "r"(in_shared(bar)) : "memory");
}

__global__ void group_sums(float *data, int rows) {
  __shared__ float parts[256];
  int group = threadIdx.x / 128;
  parts[threadIdx.x] = data[threadIdx.x];
  if (threadIdx.x < rows) {
    meet(1 + group, 128);
    parts[threadIdx.x] += parts[threadIdx.x ^ 64];
  }
  __syncthreads();
  data[threadIdx.x] = parts[255 - threadIdx.x];
}
CASE(early_exit) { group_sums<<<3, 256>>>(zeros<float>(256), 224); }

__global__ void ping_pong(int *data) {
  int value = data[threadIdx.x];
  if (threadIdx.x < 64) meet(3, 128), data[threadIdx.x] = value * 3, meet(4, 128);
  else data[threadIdx.x] = value + 1, meet(4, 128), meet(3, 128);
}
CASE(crossed) { ping_pong<<<2, 128>>>(zeros<int>(128)); }

__global__ void chained_scan(volatile int *status, int *totals, int skipped) {
  uint64_t start = now();
  __shared__ int before;
  if (threadIdx.x == 0) {
    if (blockIdx.x > 0) while (status[blockIdx.x - 1] == 0 && in_time(start)) __nanosleep(100);
    before = blockIdx.x ? totals[blockIdx.x - 1] : 0;
    totals[blockIdx.x] = before + 1;
    __threadfence();
    if (blockIdx.x != skipped) status[blockIdx.x] = 1;
  }
  __syncthreads();
  totals[64 + blockIdx.x * blockDim.x + threadIdx.x] = before;
}
CASE(lookback) { chained_scan<<<16, 64>>>(zeros<int>(16), zeros<int>(2048), 6); }

__global__ void __launch_bounds__(1024, 2) two_passes(unsigned *arrived, float *data) {
  uint64_t start = now();
  data[blockIdx.x * 1024 + threadIdx.x] += 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    cuda::atomic_ref<unsigned, cuda::thread_scope_device> count(*arrived);
    count.fetch_add(1);
    while (count.load(cuda::memory_order_acquire) < gridDim.x && in_time(start)) {}
  }
  __syncthreads();
  data[blockIdx.x * 1024 + threadIdx.x] *= data[threadIdx.x];
}
CASE(too_many_blocks) { two_passes<<<300, 1024>>>(zeros<unsigned>(1), zeros<float>(300 * 1024)); }

__global__ void take_turns(int *next, int *serving, int *work) {
  uint64_t start = now();
  if (threadIdx.x > 0) return;
  int mine = atomicAdd(next, 1);
  while (atomicAdd(serving, 0) != mine && in_time(start)) {}
  work[0]++;
  atomicAdd(serving, 1);
}
CASE(ticket) { take_turns<<<1, 32>>>(upload<int>({5}), upload<int>({3}), zeros<int>(1)); }

__global__ void hand_over(int *data) {
  __shared__ volatile int stage;
  uint64_t start = now();
  if (threadIdx.x == 0) stage = 1;
  __syncthreads();
  if (threadIdx.x >= 32) while (stage < 2 && in_time(start)) {}
  __syncthreads();
  if (threadIdx.x == 0) stage = 2;
  data[threadIdx.x] = stage;
}
CASE(shared_flag) { hand_over<<<2, 96>>>(zeros<int>(96)); }

__global__ void stream_rows(float *out, const float *in, int count) {
  __shared__ alignas(16) float row[1024];
  __shared__ uint64_t bar;
  uint64_t start = now();
  if (threadIdx.x == 0) set_up(&bar, 1);
  for (int first = 0, round = 0; first < count; first += 1024, round++) {
    __syncthreads();
    if (threadIdx.x == 0) fetch(row, in + first, 4 * min(1024, count - first), 4096, &bar);
    await(&bar, round & 1, start);
    out[first + threadIdx.x] = row[threadIdx.x];
  }
}
CASE(short_copy) { stream_rows<<<2, 128>>>(zeros<float>(4096), zeros<float>(4096), 3 * 1024 + 768); }

__global__ void gather_parts(int *data, int active) {
  __shared__ uint64_t bar;
  uint64_t start = now();
  if (threadIdx.x == 0) set_up(&bar, blockDim.x);
  __syncthreads();
  if (threadIdx.x >= active) return;
  data[threadIdx.x]++;
  arrive(&bar), await(&bar, 0, start);
  data[128 + threadIdx.x] = data[threadIdx.x ^ 32];
}
CASE(lane_arrivals) { gather_parts<<<2, 128>>>(zeros<int>(256), 96); }

__global__ void __cluster_dims__(2, 1, 1) exchange(int *data) {
  auto cluster = cooperative_groups::this_cluster();
  if (cluster.block_rank() == 1 && threadIdx.x < 32) meet(5, 64);
  cluster.sync();
  data[threadIdx.x]++;
}
CASE(cluster_peer) { exchange<<<4, 64>>>(zeros<int>(64)); }

__global__ void serve(volatile unsigned long long *doorbell, float *data, int requests) {
  uint64_t start = now();
  for (int request = 1; request <= requests; request++) {
    while (*doorbell < request && in_time(start)) {}
    data[threadIdx.x] += request;
  }
}
CASE(host_flag) {
  unsigned long long *doorbell;
  cudaHostAlloc(&doorbell, 8, cudaHostAllocMapped);
  *doorbell = 6;
  serve<<<1, 64>>>(doorbell, zeros<float>(64), 100);
}

__global__ void shuffle_tiles(float *data) {
  __shared__ float tile[256];
  __shared__ bool again;
  float value = data[threadIdx.x];
  for (uint64_t start = now();;) {
    tile[threadIdx.x] = value;
    if (threadIdx.x == 0) again = in_time(start);
    __syncthreads();
    value += tile[(threadIdx.x + 33) % 256];
    if (!again) break;
    meet(1 + threadIdx.x / 128, 128), meet(3, 256);
  }
  data[threadIdx.x] = value;
}
CASE(busy_tiles) { shuffle_tiles<<<4, 256>>>(zeros<float>(256)); }

__global__ void sound_ring(float *out, const float *in, int rounds) {
  __shared__ alignas(16) float ring[2][4096];
  __shared__ uint64_t full[2], empty[2];
  uint64_t start = now();
  if (threadIdx.x < 2) set_up(&full[threadIdx.x], 1), set_up(&empty[threadIdx.x], 32);
  __syncthreads();
  float sum = 0;
  for (int round = 0; round < rounds && in_time(start) && threadIdx.x <= 32; round++)
    if (threadIdx.x == 32) await(&empty[round % 2], (round / 2 & 1) ^ 1, start), fetch(ring[round % 2], in + round % 4096 * 4096, 16384, 16384, &full[round % 2]);
    else await(&full[round % 2], round / 2 & 1, start), sum += ring[round % 2][threadIdx.x], arrive(&empty[round % 2]);
  out[threadIdx.x] = sum;
}
CASE(busy_ring) { sound_ring<<<2, 64>>>(zeros<float>(64), zeros<float>(4096 * 4096), 1 << 30); }

__global__ void share_lock(int *lock, int *count) {
  for (uint64_t start = now(); threadIdx.x == 0 && in_time(start);) {
    while (atomicCAS(lock, 0, 1) != 0 && in_time(start)) {}
    atomicAdd(count, 1), __threadfence(), atomicExch(lock, 0);
  }
}
CASE(busy_lock) { share_lock<<<8, 32>>>(zeros<int>(1), zeros<int>(1)); }
