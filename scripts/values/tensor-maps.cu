// nvcc -o tensor-maps tensor-maps.cu -lcuda && ./tensor-maps COUNT > tensor-maps.json
// Has the driver encode generated tensor maps, and prints what went in beside the bytes that came out.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <cuda_runtime.h>
#include <random>

template <class T> static void list(const char *name, const T *values, int count) {
  printf("\"%s\":[", name);
  for (int nth = 0; nth < count; nth++) printf("%s%llu", nth ? "," : "", (unsigned long long)values[nth]);
  printf("],");
}

int main(int, char **argv) {
  static const char *names[] = {"uint8", "uint16", "uint32", "int32", "uint64", "int64", "float16", "float32", "float64", "bfloat16", "float32", "tfloat32", "tfloat32"};
  static const int sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  std::mt19937_64 random(1);
  char *memory;
  cudaMalloc(&memory, 1 << 20);
  printf("[");
  for (int made = 0, tries = 0; made < atoi(argv[1]) && tries < 100000; tries++) {
    int type = made % 13, isIm2col = made % 4 == 3, rank = isIm2col ? 3 + random() % 3 : 1 + random() % 5;
    cuuint64_t dims[5], strides[5];
    cuuint32_t box[5], steps[5] = {1, 1, 1, 1, 1};
    int corner[3] = {};
    for (int axis = 0; axis < rank; axis++) {
      dims[axis] = 1 + random() % (1ull << (1 + random() % 31));
      strides[axis] = 16 * (1 + random() % (1ull << (1 + random() % 35)));
      box[axis] = axis == 0 ? 16 * (1 + random() % 4) : 1 + random() % (axis == 1 ? 256 : 4);
    }
    CUtensorMap map;
    void *base = memory + 16 * (random() % 4096);
    auto kind = CUtensorMapDataType(type);
    CUresult failure = isIm2col
      ? cuTensorMapEncodeIm2col(&map, kind, rank, base, dims, strides, corner, corner, 16, 8, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)
      : cuTensorMapEncodeTiled(&map, kind, rank, base, dims, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CUtensorMapSwizzle(random() % 4), CUtensorMapL2promotion(random() % 4), CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (failure) continue;
    printf("%s\n{\"isIm2col\":%s,\"type\":\"%s\",\"size\":%d,\"base\":\"%p\",", made++ ? "," : "", isIm2col ? "true" : "false", names[type], sizes[type], base);
    list("dims", dims, rank), list("strides", strides, rank - 1), list("box", box, isIm2col ? 0 : rank);
    printf("\"bytes\":\"");
    for (int at = 0; at < 64; at++) printf("%02x", ((unsigned char *)&map)[at]);
    printf("\"}");
  }
  printf("\n]\n");
}
