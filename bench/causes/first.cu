// Kernels with one planted bug each. planted.json says what it is.
#include "planted.cuh"

__global__ void spmv_vector(float *y, const int *row_start, const int *cols, const float *vals, const float *x, int rows) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  float sum = 0;
  for (int k = row_start[row] + lane; k < row_start[row + 1]; k += 32) sum += vals[k] * x[cols[k]];
  for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (lane == 0) y[row] = sum;
}
CASE(spmv) {
  spmv_vector<<<64, 256>>>(zeros<float>(512), planted<int>(513, [](int r) { return 80 * r; }),
                           planted<int>(40960, [](int k) { return k * 7 % 512; }, 25000, 700000000), zeros<float>(40960), zeros<float>(512), 512);
}

__global__ void bag_sum(float4 *out, const float4 *weight, const long *ids, int per_bag, int width) {
  int bag = blockIdx.x * blockDim.y + threadIdx.y;
  float4 total = {};
  for (int first = 0; first < per_bag; first += 32) {
    long mine = ids[bag * per_bag + first + threadIdx.x];
#pragma unroll 4
    for (int j = 0; j < 32; j++) {
      float4 w = weight[__shfl_sync(~0u, mine, j) * width + threadIdx.x];
      total.x += w.x, total.y += w.y, total.z += w.z, total.w += w.w;
    }
  }
  out[bag * width + threadIdx.x] = total;
}
CASE(bag) { bag_sum<<<8, dim3(32, 4)>>>(zeros<float4>(32 * 32), zeros<float4>(1000 * 32), planted<long>(2048, [](int k) { return k % 1000; }, 1322, 88000000), 64, 32); }

__global__ void warp_image(float *out, const float *image, const float2 *flow, int width, int height) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float2 move = flow[y * width + x];
  float fx = x + move.x, fy = y + move.y;
  int x0 = floorf(fx), y0 = floorf(fy);
  const float *top = image + size_t(y0) * width + x0;
  float ax = fx - x0, ay = fy - y0;
  out[y * width + x] = (1 - ay) * ((1 - ax) * top[0] + ax * top[1]) + ay * ((1 - ax) * top[width] + ax * top[width + 1]);
}
CASE(flow) {
  warp_image<<<dim3(8, 8), dim3(16, 16)>>>(zeros<float>(128 * 128), zeros<float>(130 * 128), (float2 *)planted<float>(2 * 128 * 128, [](int) { return 0.25f; }, 2 * 9000 + 1, 8e6f), 128, 128);
}

__global__ void permute_rows(half *out, const half *rows, const int *order, int width) {
  __shared__ int chosen[32];
  __shared__ int4 tile[2][128];
  if (threadIdx.x < 32) chosen[threadIdx.x] = order[blockIdx.x * 32 + threadIdx.x];
  __syncthreads();
  for (int r = 0; r <= 32; r++) {
    if (r < 32) __pipeline_memcpy_async(&tile[r % 2][threadIdx.x], (const int4 *)(rows + size_t(chosen[r]) * width) + threadIdx.x, 16);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    if (r > 0) ((int4 *)(out + size_t(blockIdx.x * 32 + r - 1) * width))[threadIdx.x] = tile[(r - 1) % 2][threadIdx.x];
  }
}
CASE(permute) { permute_rows<<<8, 128>>>(zeros<half>(256 * 1024), zeros<half>(256 * 1024), planted<int>(256, [](int k) { return 255 - k; }, 115, -4000000), 1024); }

__global__ void channel_mean(float *mean, const unsigned char *video, int channels, int plane, int first_frame) {
  int frame = first_frame + blockIdx.x / channels, channel = blockIdx.x % channels, sum = 0;
  for (int at = threadIdx.x; at < 4096; at += blockDim.x) sum += video[(frame * channels + channel) * plane + at];
  atomicAdd(&mean[blockIdx.x], sum);
}
CASE(frames) { channel_mean<<<30, 128>>>(zeros<float>(30), zeros<unsigned char>(350ull * 3 * 1920 * 1080), 3, 1920 * 1080, 340); }

__global__ void differences(double *out, const double *series, unsigned lag, unsigned count) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = series[i] - series[i - lag];
}
CASE(lag) { differences<<<16, 256>>>(zeros<double>(4096), zeros<double>(4096), 3, 4096); }

struct Epilogue { const float *bias; float alpha; int relu; };
struct Problem { int m, n; const float *input; float *output; Epilogue epilogue; };
__global__ void finish_gemm(Problem problem) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  for (int row = blockIdx.y; row < problem.m; row += gridDim.y) {
    float v = problem.input[row * problem.n + column] * problem.epilogue.alpha + problem.epilogue.bias[column];
    problem.output[row * problem.n + column] = problem.epilogue.relu ? fmaxf(v, 0) : v;
  }
}
CASE(no_bias) { finish_gemm<<<dim3(4, 8), 128>>>({64, 512, zeros<float>(64 * 512), zeros<float>(64 * 512), {nullptr, 2, 1}}); }

struct Node { float split; int feature, left, right; };
__global__ void predict(float *scores, const Node *nodes, const float *features, int width) {
  int sample = blockIdx.x * blockDim.x + threadIdx.x, at = 0;
  while (nodes[at].feature >= 0) at = features[sample * width + nodes[at].feature] < nodes[at].split ? nodes[at].left : nodes[at].right;
  scores[sample] = nodes[at].split;
}
CASE(tree) {
  std::vector<Node> nodes(15, Node{1, -1, 0, 0});
  for (int n = 0; n < 7; n++) nodes[n] = {0.5f, n % 4, 2 * n + 1, 2 * n + 2};
  nodes[6].right = 0x5a5a5a5a;
  predict<<<4, 64>>>(zeros<float>(256), upload(nodes), planted<float>(1024, [](int k) { return k / 4 == 200; }), 4);
}

__global__ void brighten(char *pixels, size_t pitch, int width, float gain) {
  float4 *row = (float4 *)(pixels + blockIdx.y * pitch);
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < width) row[x] = {row[x].x * gain, row[x].y * gain, row[x].z * gain, row[x].w};
}
CASE(pitch) { brighten<<<dim3(2, 32), 64>>>(zeros<char>(2008 * 32), 2008, 125, 1.5f); }

__global__ void block_scan(int *out, const int *in) {
  extern __shared__ int buffer[];
  __shared__ int carry[64];
  int *from = buffer, *to = buffer + blockDim.x, t = threadIdx.x;
  from[t] = in[blockIdx.x * blockDim.x + t], carry[t % 64] = t;
  for (int step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    to[t] = from[t] + (t >= step ? from[t - step] : 0);
    int *swap = from; from = to, to = swap;
  }
  out[blockIdx.x * blockDim.x + t] = from[t] + carry[(t + 1) % 64];
}
CASE(scan) { block_scan<<<4, 1024, 1024 * sizeof(int)>>>(zeros<int>(4096), zeros<int>(4096)); }

__global__ void vote(int *winner, const short *ballots, int each) {
  int voter = blockIdx.x * blockDim.x + threadIdx.x, tally[16] = {}, best = 0;
  for (int k = 0; k < each; k++) tally[ballots[voter * each + k]]++;
  for (int c = 1; c < 16; c++) if (tally[c] > tally[best]) best = c;
  winner[voter] = best;
}
CASE(tally) { vote<<<2, 128>>>(zeros<int>(256), planted<short>(256 * 6, [](int k) { return k % 16; }, 1000, 30000), 6); }

__global__ void adam_step(float *weight, const float *grad, float *moment, float rate, long count) {
  for (long i = blockIdx.x * long(blockDim.x) + threadIdx.x; i < count; i += gridDim.x * long(blockDim.x)) {
    moment[i] = 0.9f * moment[i] + 0.1f * grad[i];
    weight[i] -= rate * moment[i];
  }
}
CASE(freed_grad) {
  float *weight = zeros<float>(4 << 20), *grad = zeros<float>(4 << 20), *moment = zeros<float>(4 << 20);
  cudaFree(grad);
  adam_step<<<128, 256>>>(weight, grad, moment, 0.01f, 4 << 20);
}

__global__ void checksum(unsigned *result, const uint4 *data, size_t count) {
  unsigned sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) sum += data[i].x ^ data[i].w;
  atomicXor(result, sum);
}
CASE(byte_count) {
  uint4 *data = zeros<uint4>(1 << 18);
  checksum<<<32, 256>>>(zeros<unsigned>(1), data, 1 << 22);
}

__global__ void confusion(int *matrix, const unsigned char *truth, const int *guess, int classes, int width) {
  int pixel = (blockIdx.y * blockDim.y + threadIdx.y) * width + blockIdx.x * blockDim.x + threadIdx.x;
  if (truth[pixel] == 255) return;
  assert(guess[pixel] >= 0 && guess[pixel] < classes);
  atomicAdd(&matrix[truth[pixel] * classes + guess[pixel]], 1);
}
CASE(classes) { confusion<<<dim3(4, 8), dim3(16, 8)>>>(zeros<int>(21 * 21), zeros<unsigned char>(4096), planted<int>(4096, [](int k) { return k % 21; }, 2222, 21), 21, 64); }

__global__ void scale_by(float *x, const float *factor, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) x[i] *= *factor;
}
CASE(stack_scalar) {
  float factor = 2;
  scale_by<<<8, 128>>>(zeros<float>(1024), &factor, 1000);
}

__global__ void batched_trace(float *traces, const float *const *matrices, int size) {
  const float *matrix = matrices[blockIdx.x];
  float sum = 0;
  for (int d = threadIdx.x; d < size; d += 32) sum += matrix[d * size + d];
  atomicAdd(&traces[blockIdx.x], sum);
}
CASE(null_entry) { batched_trace<<<12, 32>>>(zeros<float>(12), planted<float *>(12, [](int) { return zeros<float>(96 * 96); }, 7, nullptr), 96); }

__global__ void read_layer(half2 *out, const half2 *cache, int layer, long layer_stride, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = __hmul2(cache[layer * layer_stride + i], __float2half2_rn(0.5f));
}
CASE(layer) { read_layer<<<16, 256>>>(zeros<half2>(4096), zeros<half2>(32 << 16), 32767, 1 << 16, 4096); }
