#pragma once
// What the programs in this folder share.
#include <cassert>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>
#define CHECK(x) do { cudaError_t e = (x); if (e) { printf("%s:%d %s\n", __FILE__, __LINE__, cudaGetErrorString(e)); exit(1); } } while (0)
template <class T> T* zeros(size_t n) { T* p; CHECK(cudaMalloc(&p, n * sizeof(T))); CHECK(cudaMemset(p, 0, n * sizeof(T))); return p; }
template <class T> T* upload(const char* name, const std::vector<T>& v) {
  T* p = zeros<T>(v.size());
  CHECK(cudaMemcpy(p, v.data(), v.size() * sizeof(T), cudaMemcpyHostToDevice));
  printf("%s %p %zu bytes\n", name, (void*)p, v.size() * sizeof(T)); fflush(stdout);
  return p;
}
inline unsigned rnd() { static unsigned s = 12345; s = s * 1664525u + 1013904223u; return s >> 8; }
inline void launched() { CHECK(cudaGetLastError()); puts("launched"); fflush(stdout); CHECK(cudaDeviceSynchronize()); puts("finished"); }
__device__ __forceinline__ unsigned long long now_ns() { unsigned long long t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
constexpr unsigned long long LIMIT_NS = 40000000000ull;
