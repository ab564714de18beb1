#include "kernels.h"

#include <stdlib.h>

#include "../loading/hook.h"
#include "../record/definitions.h"
#include "../record/map.h"
#include "../record/record.h"
#include "code.h"

enum { MOST_PARAMETER_BYTES = 32768 };

static struct map known_handles;

static uint32_t count_parameters(CUfunction handle) {
  uint32_t count = 0;
  size_t offset, size;
  while (count < MOST_PARAMETER_BYTES && driver_kernel_parameter(handle, count, &offset, &size)) count++;
  return count;
}

static uint32_t describe(CUfunction handle, const char *name) {
  uint32_t count = count_parameters(handle);
  struct fl_kernel *kernel = calloc(1, sizeof *kernel + count * sizeof(struct fl_parameter));
  if (!kernel) return 0;
  kernel->entry.kind = FL_KERNEL;
  for (size_t offset, size; kernel->count < count; kernel->count++) {
    if (!driver_kernel_parameter(handle, kernel->count, &offset, &size) || offset + size > MOST_PARAMETER_BYTES) {
      record_gap(FL_GAP_PARAMETERS);
      kernel->count = 0;
      break;
    }
    kernel->parameters[kernel->count] = (struct fl_parameter){(uint32_t)offset, (uint32_t)size};
  }
  record_lock();
  kernel->name = name ? define_string(name) : 0;
  uint32_t definition = define(&kernel->entry, sizeof *kernel + kernel->count * sizeof(struct fl_parameter));
  record_unlock();
  free(kernel);
  return definition;
}

struct known_kernel kernel_of(CUfunction handle) {
  uint64_t both = map_get(&known_handles, (uintptr_t)handle);
  if (both || !handle) return (struct known_kernel){(uint32_t)both, (uint32_t)(both >> 32)};
  const char *name = driver_kernel_name(handle);
  if (!name) record_gap(FL_GAP_KERNEL_NAMES);
  if (!driver_tells_parameters()) record_gap(FL_GAP_PARAMETERS);
  struct known_kernel known = {describe(handle, name), code_of_handle(handle)};
  // A driver that supports these queries can still give no name, as after a fault. The handle is then asked about again
  // at its next launch.
  if (name || !driver_tells_parameters()) {
    record_lock();
    map_set(&known_handles, (uintptr_t)handle, (uint64_t)known.code << 32 | known.kernel);
    record_unlock();
  }
  return known;
}

void kernel_forget_handles(void) {
  record_lock();
  map_clear(&known_handles);
  record_unlock();
}

HOOK(cuModuleUnload, "cuModuleUnload", 2000, (void *module), (module)) {
  kernel_forget_handles();
  return real(module);
}

HOOK(cuLibraryUnload, "cuLibraryUnload", 12000, (void *library), (library)) {
  kernel_forget_handles();
  return real(library);
}
