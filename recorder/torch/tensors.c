// PyTorch's shared libraries call these functions through the dynamic loader, so the recorder can intercept them. They
// are not a stable API. But a mangled C++ name encodes the parameter types, so a function whose parameters change is
// simply no longer intercepted.
#include "tensors.h"

#include <dlfcn.h>

#include "../loading/symbols.h"
#include "../record/buffers.h"
#include "../record/record.h"
#include "autograd.h"

// c10::reportMemoryUsageToProfiler(void*, int64_t, size_t, size_t, Device)
#define REPORT "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
// at::detail::empty_generic(IntArrayRef, Allocator*, DispatchKeySet, ScalarType, optional<MemoryFormat>)
#define EMPTY                                                                                \
  "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetENS1_" \
  "10ScalarTypeESt8optionalINS1_12MemoryFormatEE"
// at::detail::empty_strided_generic(IntArrayRef, IntArrayRef, Allocator*, DispatchKeySet, ScalarType)
#define EMPTY_STRIDED \
  "_ZN2at6detail21empty_strided_genericEN3c108ArrayRefIlEES3_PNS1_9AllocatorENS1_14DispatchKeySetENS1_10ScalarTypeE"

struct device {
  int8_t type, index;
};

struct numbers {
  const int64_t *values;
  size_t count;
};

// How many blocks PyTorch's caching allocator has given to this thread, and the ticket and address of the latest.
static _Thread_local uint64_t blocks_given;
static _Thread_local struct ticket latest_ticket;
static _Thread_local uint64_t latest_address;

void tensors_expect_reports(void) {
  if (dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD))
    record_gap(FL_GAP_TENSORS);
  else
    dlerror();
}

static void record_block(uint64_t address, int64_t change, int device) {
  buffer_prefetch(address);
  if (__atomic_load_n(&record_header->gaps, __ATOMIC_RELAXED) & FL_GAP_TENSORS) record_gap_closed(FL_GAP_TENSORS);
  struct fl_event event = {.entry.kind = change > 0 ? FL_ALLOCATE : FL_FREE, .result = CUDA_SUCCESS, .device = device};
  event_add_caller(&event);
  if (change < 0) {
    buffer_remove(&event, address, true, NULL);
    return;
  }
  latest_ticket = buffer_add(&event, FL_TENSOR, address, (uint64_t)change);
  latest_address = address;
  blocks_given++;
}

// The caching allocator calls this for each block that it allocates, and with a negative `change` for each that it
// frees.
EXPORTED void report(void *address, int64_t change, size_t allocated, size_t reserved,
                     struct device device) __asm__(REPORT);
void report(void *address, int64_t change, size_t allocated, size_t reserved, struct device device) {
  enum { CUDA = 1 };
  static void *_Atomic found;
  if (device.type == CUDA && address && change && record_is_open())
    record_block((uintptr_t)address, change, device.index);
  __typeof__(report) *real = hidden_definition(&found, "libc10.so", REPORT);
  if (real) real(address, change, allocated, reserved, device);
}

// The shape is added after the tensor has been made. If it were noted beforehand and the allocation threw an exception,
// the next block would get the wrong shape.
static void add_shape(struct numbers sizes, uint8_t type) {
  if (sizes.count > FL_MAX_RANK || !record_is_open()) return;
  uint32_t shape[FL_MAX_RANK] = {0};
  for (size_t index = 0; index < sizes.count; index++) {
    if (sizes.values[index] > UINT32_MAX) return;
    shape[index] = (uint32_t)sizes.values[index];
  }
  buffer_set_shape(latest_ticket, latest_address, (uint8_t)sizes.count, shape, type);
}

static bool has_no_holes(struct numbers sizes, struct numbers strides) {
  uint64_t elements = 1, extent = 1;
  for (size_t index = 0; index < sizes.count; index++) {
    elements *= (uint64_t)sizes.values[index];
    extent += (uint64_t)(sizes.values[index] - 1) * (uint64_t)strides.values[index];
  }
  return elements == extent;
}

// `tensor` is the hidden first argument in which the C++ ABI passes the address for the return value.
EXPORTED void *empty(void *tensor, struct numbers sizes, void *allocator, uint64_t keys, int8_t type,
                     uint64_t format) __asm__(EMPTY);
void *empty(void *tensor, struct numbers sizes, void *allocator, uint64_t keys, int8_t type, uint64_t format) {
  static void *_Atomic found;
  __typeof__(empty) *real = hidden_definition(&found, TORCH_LIBRARY, EMPTY);
  uint64_t before = blocks_given;
  real(tensor, sizes, allocator, keys, type, format);
  if (blocks_given == before + 1) add_shape(sizes, (uint8_t)type);
  return tensor;
}

EXPORTED void *empty_strided(void *tensor, struct numbers sizes, struct numbers strides, void *allocator, uint64_t keys,
                             int8_t type) __asm__(EMPTY_STRIDED);
void *empty_strided(void *tensor, struct numbers sizes, struct numbers strides, void *allocator, uint64_t keys,
                    int8_t type) {
  static void *_Atomic found;
  __typeof__(empty_strided) *real = hidden_definition(&found, TORCH_LIBRARY, EMPTY_STRIDED);
  uint64_t before = blocks_given;
  real(tensor, sizes, strides, allocator, keys, type);
  if (blocks_given == before + 1 && has_no_holes(sizes, strides)) add_shape(sizes, (uint8_t)type);
  return tensor;
}
