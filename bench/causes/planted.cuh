// What the programs with planted bugs share.
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <cuda_runtime.h>
#include <functional>
#include <map>
#include <string>
#include <vector>

template <class T> T *zeros(size_t count) {
  T *memory;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

template <class T> T *upload(const std::vector<T> &values) {
  T *memory = zeros<T>(values.size());
  cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return memory;
}

/** `count` values made from their index, with one of them replaced. */
template <class T, class Make> T *planted(size_t count, Make make, size_t at = SIZE_MAX, T bad = T()) {
  std::vector<T> values(count);
  for (size_t nth = 0; nth < count; nth++) values[nth] = nth == at ? bad : T(make(nth));
  return upload(values);
}

inline std::map<std::string, std::function<void()>> cases;
#define CASE(name) static void name##_case(); static int name##_added = (cases[#name] = name##_case, 0); static void name##_case()

int main(int, char **argv) {
  cases.at(argv[1])();
  fprintf(stderr, "launched: %s\n", cudaGetErrorString(cudaGetLastError()));
  return cudaDeviceSynchronize() != cudaSuccess;
}
