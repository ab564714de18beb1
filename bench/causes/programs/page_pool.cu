// A pool of pages, chained by request. Finished requests hand their chains back.
#include "util.cuh"
struct Page {
  int owner;
  int used;
  int next;
  float score;
};
constexpr int END = -1, POISON = 0x5a5a5a5a, CHAIN = 6;

__global__ void build_chains(Page* pages, int* heads, int requests) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= requests) return;
  heads[r] = r;
  for (int j = 0; j < CHAIN; j++)
    pages[j * requests + r] = {r, 16 - j, j + 1 < CHAIN ? (j + 1) * requests + r : END, 0.f};
}

__global__ void age(Page* pages, int count, float decay) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p < count) pages[p].score = pages[p].score * decay + pages[p].used;
}

__global__ void release(const int* finished, int count, const int* heads, Page* pages, int* freed_tokens) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  int page = heads[finished[i]];
  int tokens = 0;
  for (int hops = 0; page != END && hops < 1000; hops++) {
    int next = pages[page].next;
    tokens += pages[page].used;
    pages[page].next = POISON;
    pages[page].used = 0;
    pages[page].owner = -1;
    page = next;
  }
  atomicAdd(freed_tokens, tokens);
}

int main() {
  const int requests = 512;
  Page* pages = zeros<Page>(requests * CHAIN);
  int* heads = zeros<int>(requests);
  int* freed = zeros<int>(1);
  printf("pages %p\n", pages);
  build_chains<<<2, 256>>>(pages, heads, requests);
  for (int step = 0; step < 2; step++) {
    age<<<requests * CHAIN / 256, 256>>>(pages, requests * CHAIN, 0.9f);
    std::vector<int> done;
    for (int i = 0; i < 100; i++) done.push_back(step * 200 + i * 2);
    if (step == 1) done[41] = 58;  // cancelled by its client
    int* finished = upload("finished", done);
    release<<<1, 128>>>(finished, done.size(), heads, pages, freed);
    int total;
    CHECK(cudaMemcpy(&total, freed, 4, cudaMemcpyDeviceToHost));
    printf("step %d: %d tokens freed\n", step, total);
    CHECK(cudaFree(finished));
  }
  launched();
}
