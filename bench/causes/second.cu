// Kernels with one planted bug each. planted.json says what it is.
#include "planted.cuh"

template <int Page> __global__ void decode_step(float *out, const half *keys, const int *page_table, const half *query, int pages, int heads) {
  __shared__ float scores[128];
  int sequence = blockIdx.y, head = blockIdx.x, warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  float2 q = __half22float2(((const half2 *)query)[(sequence * heads + head) * 32 + lane]);
  float best = -1e30f;
  for (int page = warp; page < pages; page += 4) {
    const half2 *first = (const half2 *)keys + (long(page_table[sequence * pages + page]) * heads + head) * Page * 32;
#pragma unroll
    for (int token = 0; token < Page; token++) {
      float2 k = __half22float2(first[token * 32 + lane]);
      float dot = q.x * k.x + q.y * k.y;
      for (int step = 16; step; step /= 2) dot += __shfl_xor_sync(~0u, dot, step);
      best = fmaxf(best, dot);
    }
  }
  scores[threadIdx.x] = best;
  __syncthreads();
  if (threadIdx.x == 0) out[sequence * heads + head] = fmaxf(fmaxf(scores[0], scores[32]), fmaxf(scores[64], scores[96]));
}
CASE(decode) { decode_step<8><<<dim3(4, 16), 128>>>(zeros<float>(64), zeros<half>(384 * 4 * 8 * 64), planted<int>(384, [](int k) { return k; }, 207, 40000000), zeros<half>(4096), 24, 4); }

__global__ void splat(float *grid, const unsigned *cells, const float *mass, int count, int channels) {
  int point = blockIdx.x * blockDim.x + threadIdx.x;
  if (point >= count) return;
  float *cell = grid + size_t(cells[point]) * channels;
  for (int c = 0; c < channels; c++) cell[c] = fmaxf(cell[c], mass[point * channels + c]);
}
CASE(splat) { splat<<<40, 128>>>(zeros<float>(5000 * 12), planted<unsigned>(5000, [](int k) { return k; }, 4321, 123456789), zeros<float>(5000 * 12), 5000, 12); }

__global__ void expand_frontier(int *depth, const int *frontier, const int *first_edge, const int *neighbours, int size, int level) {
  int slot = blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= size) return;
  int node = frontier[slot];
#pragma unroll 1
  for (int edge = first_edge[node]; edge < first_edge[node + 1]; edge++)
    if (atomicCAS(&depth[neighbours[edge]], 0, level) == 0) atomicAdd(&depth[0], 1);
}
CASE(bfs) {
  expand_frontier<<<4, 128>>>(zeros<int>(1000), planted<int>(500, [](int k) { return 2 * k; }), planted<int>(1001, [](int k) { return 5 * k; }),
                              planted<int>(5000, [](int k) { return k % 1000; }, 3001, -77000000), 500, 3);
}

__global__ void dequantize(half *out, const unsigned *packed, const half *scales, const int *group_of, int columns) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned word = packed[blockIdx.y * columns + column];
#pragma unroll
  for (int nibble = 0; nibble < 8; nibble++) {
    int row = blockIdx.y * 8 + nibble;
    out[row * columns + column] = __int2half_rn(word >> 4 * nibble & 15) * scales[long(group_of[row]) * columns + column];
  }
}
CASE(dequantize) { dequantize<<<dim3(2, 64), 128>>>(zeros<half>(512 * 256), zeros<unsigned>(64 * 256), zeros<half>(4 * 256), planted<int>(512, [](int k) { return k / 128; }, 300, 0x7f7f7f7f), 256); }

__global__ void mask_scores(char *scores, int length, int first_head) {
  int head = first_head + blockIdx.z, row = blockIdx.y * 4096, column = threadIdx.x;
  int at = head * length * length + row * length + column;
  scores[at] = column > row ? -128 : scores[at] / 2;
}
CASE(scores) { mask_scores<<<dim3(1, 4, 2), 256>>>(zeros<char>(9ull << 28), 16384, 7); }

__global__ void previous_plane(float *out, const float *volume, unsigned width, unsigned height) {
  unsigned x = threadIdx.x, y = blockIdx.x, z = blockIdx.y;
  out[(z * height + y) * width + x] = volume[((z - 1) * height + y) * width + x];
}
CASE(plane) { previous_plane<<<dim3(32, 8), 64>>>(zeros<float>(16384), zeros<float>(16384), 64, 32); }

__global__ void relu_wide(float *out, const float *in, int count) {
  for (int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x); i < count; i += 4 * gridDim.x * blockDim.x) {
    float4 v = __ldg((const float4 *)(in + i));
    *(float4 *)(out + i) = {fmaxf(v.x, 0), fmaxf(v.y, 0), fmaxf(v.z, 0), fmaxf(v.w, 0)};
  }
}
CASE(view) { relu_wide<<<8, 128>>>(zeros<float>(1 << 16), zeros<float>(1 << 17) + 3, 1 << 16); }

__global__ void unpack_segments(int2 *out, const short *packed, const int *offsets) {
  out[blockIdx.x * 32 + threadIdx.x] = ((const int2 *)(packed + offsets[blockIdx.x]))[threadIdx.x];
}
CASE(offsets) { unpack_segments<<<16, 32>>>(zeros<int2>(512), zeros<short>(4096), planted<int>(16, [](int k) { return 128 * k; }, 9, 1154)); }

__global__ void stencil(float *out, const float *in, int width, int radius) {
  extern __shared__ float halo[];
  int side = blockDim.x + 2 * radius;
  for (int y = threadIdx.y; y < side; y += blockDim.y)
    for (int x = threadIdx.x; x < side; x += blockDim.x) halo[y * side + x] = in[(blockIdx.y * blockDim.y + y) * width + blockIdx.x * blockDim.x + x];
  __syncthreads();
  float sum = 0;
  for (int d = 0; d <= 2 * radius; d++) sum += halo[(threadIdx.y + d) * side + threadIdx.x + d];
  out[(blockIdx.y * blockDim.y + threadIdx.y) * width + blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
CASE(no_shared) { stencil<<<dim3(2, 2), dim3(32, 32)>>>(zeros<float>(128 * 128), zeros<float>(128 * 128), 128, 8); }

__global__ void kth_largest(float *out, const float *scores, int k, int count) {
  float best[16];
  for (int n = 0; n < 16; n++) best[n] = scores[(threadIdx.x + n) % count];
  for (int n = 16; n < count; n++) best[n % 16] = fmaxf(best[n % 16], scores[n]);
  out[threadIdx.x] = best[k - 1];
}
CASE(top_k) { kth_largest<<<1, 64>>>(zeros<float>(64), zeros<float>(100), 4000, 100); }

__global__ void count_labels(int *totals, const int *labels, int count) {
  __shared__ int bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < count) atomicAdd(&bins[labels[i]], 1);
  __syncthreads();
  atomicAdd(&totals[threadIdx.x], bins[threadIdx.x]);
}
CASE(shared_bin) { count_labels<<<32, 256>>>(zeros<int>(256), planted<int>(8000, [](int k) { return k % 256; }, 5555, 70000), 8000); }

__global__ void row_maxima(float *out, float *const *rows, const int *lengths) {
  int row = blockIdx.x * blockDim.y + threadIdx.y;
  float best = 0;
  for (int i = threadIdx.x; i < lengths[row]; i += 32) best = fmaxf(best, rows[row][i]);
  out[row * 32 + threadIdx.x] = best;
}
CASE(jagged) { row_maxima<<<2, dim3(32, 4)>>>(zeros<float>(256), planted<float *>(8, [](int) { return zeros<float>(500); }, 5, new float[500]), planted<int>(8, [](int k) { return 100 + 50 * k; })); }

__global__ void look_up(float4 *out, const float4 *table, const int *rows) {
  out[blockIdx.x * 64 + threadIdx.x] = table[rows[blockIdx.x] * 64 + threadIdx.x];
}
CASE(freed_table) {
  float4 *out = zeros<float4>(512 * 64), *table = zeros<float4>(200000 * 64);
  int *rows = planted<int>(512, [](int k) { return 50000 + k * 7919 % 150000; });
  look_up<<<512, 64>>>(out, table, rows);
  cudaDeviceSynchronize(), cudaFree(table);
  look_up<<<512, 64>>>(out, table, rows);
}

struct Polynomial { int degree; const double *coefficients; };
__global__ void evaluate(Polynomial polynomial, double *xs) {
  double x = xs[threadIdx.x], sum = 0;
  for (int power = polynomial.degree; power >= 0; power--) sum = sum * x + polynomial.coefficients[power];
  xs[threadIdx.x] = sum;
}
CASE(vector_data) {
  std::vector<double> coefficients(40);
  evaluate<<<1, 128>>>({39, coefficients.data()}, zeros<double>(128));
}

using Reducer = float (*)(float, float);
__device__ float larger(float a, float b) { return fmaxf(a, b); }
__device__ float added(float a, float b) { return a + b; }
__global__ void fill_reducers(Reducer *reducers) { reducers[threadIdx.x] = threadIdx.x % 2 ? larger : added; }
__global__ void reduce_pairs(float *values, const Reducer *reducers) {
  float *pair = values + 2 * (blockIdx.x * 32 + threadIdx.x);
  pair[0] = reducers[blockIdx.x](pair[0], pair[1]);
}
CASE(dispatch) {
  Reducer *reducers = zeros<Reducer>(4);
  fill_reducers<<<1, 3>>>(reducers);
  reduce_pairs<<<4, 32>>>(zeros<float>(256), reducers);
}

__device__ __forceinline__ long checked(long id, int size) { assert(0 <= id && id < size); return id; }
__global__ void penalise(float *logits, const long *history, int length, int vocabulary, float penalty) {
  long id = history[blockIdx.x * length + threadIdx.x];
  logits[blockIdx.x * long(vocabulary) + checked(id, vocabulary)] /= penalty;
}
CASE(token) { penalise<<<8, 100>>>(zeros<float>(8 * 32000), planted<long>(800, [](int k) { return 31 * k; }, 777, 32000), 100, 32000, 1.2f); }

__device__ __noinline__ void copy_row(uint4 *to, const uint4 *from, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = from[i];
}
__global__ void reorder_beams(uint4 *next, const uint4 *state, const int *parents, int count) {
  copy_row(next + blockIdx.x * long(count), state + parents[blockIdx.x] * long(count), count);
}
CASE(beam) { reorder_beams<<<24, 64>>>(zeros<uint4>(24 * 200), zeros<uint4>(24 * 200), planted<int>(24, [](int k) { return k / 2; }, 19, 900000000), 200); }
