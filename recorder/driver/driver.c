#include "driver.h"

#include "../loading/symbols.h"

static CUresult (*_Atomic cuDriverGetVersion)(int *version);
static CUresult (*_Atomic cuCtxGetDevice)(int *device);
static CUresult (*_Atomic cuCtxGetDevice_v2)(int *device, void *context);
static CUresult (*_Atomic cuDevicePrimaryCtxGetState)(int device, unsigned *flags, int *is_active);
static CUresult (*_Atomic cuStreamGetCaptureInfo)(uint64_t stream, int *status, uint64_t *id);
static CUresult (*_Atomic cuPointerGetAttributes)(unsigned count, int *attributes, void **values, CUdeviceptr address);
static CUresult (*_Atomic cuMemGetAddressRange_v2)(CUdeviceptr *start, size_t *size, CUdeviceptr address);
static CUresult (*_Atomic cuFuncGetName)(const char **name, CUfunction function);
static CUresult (*_Atomic cuKernelGetName)(const char **name, CUfunction kernel);
static CUresult (*_Atomic cuFuncGetParamInfo)(CUfunction function, size_t index, size_t *offset, size_t *size);
static CUresult (*_Atomic cuKernelGetParamInfo)(CUfunction kernel, size_t index, size_t *offset, size_t *size);
static CUresult (*_Atomic cuCoredumpSetAttributeGlobal)(int attribute, void *value, size_t *size);
static CUresult (*_Atomic cuCoredumpGetAttributeGlobal)(int attribute, void *value, size_t *size);

void driver_find_queries(void) {
#define FIND(function) ((function) = symbol_in(DRIVER_LIBRARY, #function))
  FIND(cuDriverGetVersion);
  FIND(cuCtxGetDevice);
  FIND(cuCtxGetDevice_v2);
  FIND(cuDevicePrimaryCtxGetState);
  FIND(cuStreamGetCaptureInfo);
  FIND(cuPointerGetAttributes);
  FIND(cuMemGetAddressRange_v2);
  FIND(cuFuncGetName);
  FIND(cuKernelGetName);
  FIND(cuFuncGetParamInfo);
  FIND(cuKernelGetParamInfo);
  FIND(cuCoredumpSetAttributeGlobal);
  FIND(cuCoredumpGetAttributeGlobal);
}

// Whether the driver has this function and the call succeeds. The explicit atomic_load is needed because GCC does not
// load an _Atomic function pointer atomically when it is called directly.
#define SUCCEEDS(function, ...) ((function) && atomic_load(&(function))(__VA_ARGS__) == CUDA_SUCCESS)

bool driver_is_fault(CUresult result) {
  enum {
    ILLEGAL_ADDRESS = 700,
    ASSERT = 710,
    HARDWARE_STACK_ERROR = 714,
    LAUNCH_FAILED = 719,
    TENSOR_MEMORY_LEAK = 721
  };
  return result == ILLEGAL_ADDRESS || result == ASSERT || result == TENSOR_MEMORY_LEAK ||
         (result >= HARDWARE_STACK_ERROR && result <= LAUNCH_FAILED);
}

uint32_t driver_version(void) {
  int version;
  return SUCCEEDS(cuDriverGetVersion, &version) ? (uint32_t)version : 0;
}

int driver_current_device(void) {
  int device;
  return SUCCEEDS(cuCtxGetDevice, &device) ? device : -1;
}

int driver_device_of(void *context) {
  int device;
  if (!context) return driver_current_device();
  return SUCCEEDS(cuCtxGetDevice_v2, &device, context) ? device : -1;
}

bool driver_context_has_ended(int device) {
  unsigned flags;
  int is_active;
  return SUCCEEDS(cuDevicePrimaryCtxGetState, device, &flags, &is_active) && !is_active;
}

bool driver_capture_id(uint64_t stream, uint64_t *id) {
  enum { CAPTURE_ACTIVE = 1 };
  int status;
  return SUCCEEDS(cuStreamGetCaptureInfo, stream, &status, id) && status == CAPTURE_ACTIVE;
}

enum memory_place driver_place_of(uint64_t address) {
  enum { MEMORY_TYPE = 2, IS_MANAGED = 8, TYPE_HOST = 1 };
  int attributes[] = {MEMORY_TYPE, IS_MANAGED};
  unsigned type = 0, is_managed = 0;
  void *values[] = {&type, &is_managed};
  if (!SUCCEEDS(cuPointerGetAttributes, 2, attributes, values, address)) return PLACE_UNKNOWN;
  return !type ? PLACE_PAGEABLE_OR_NONE : type == TYPE_HOST && !is_managed ? PLACE_PINNED : PLACE_DEVICE;
}

size_t driver_allocation_size(uint64_t address) {
  CUdeviceptr start;
  size_t size;
  return SUCCEEDS(cuMemGetAddressRange_v2, &start, &size, address) ? size : 0;
}

const char *driver_kernel_name(CUfunction kernel) {
  const char *name = NULL;
  bool is_told = SUCCEEDS(cuFuncGetName, &name, kernel) || SUCCEEDS(cuKernelGetName, &name, kernel);
  return is_told && name && name[0] ? name : NULL;
}

bool driver_tells_parameters(void) { return cuFuncGetParamInfo != NULL; }

bool driver_kernel_parameter(CUfunction kernel, size_t index, size_t *offset, size_t *size) {
  // The handle may be a CUfunction or a CUkernel. Only the name query is known to reject a handle of the wrong kind, so
  // it is used to find out which kind this is.
  const char *name;
  if (SUCCEEDS(cuFuncGetName, &name, kernel)) return SUCCEEDS(cuFuncGetParamInfo, kernel, index, offset, size);
  return SUCCEEDS(cuKernelGetParamInfo, kernel, index, offset, size);
}

bool driver_set_dump_flags(uint32_t flags) {
  enum { GENERATION_FLAGS = 7 };
  uint32_t in_force = ~flags;
  size_t size = sizeof flags;
  return SUCCEEDS(cuCoredumpSetAttributeGlobal, GENERATION_FLAGS, &flags, &size) &&
         SUCCEEDS(cuCoredumpGetAttributeGlobal, GENERATION_FLAGS, &in_force, &size) && in_force == flags;
}
