// Records launches of kernels, with their parameters.
#include <string.h>

#include "../loading/hook.h"
#include "../record/captures.h"
#include "../record/events.h"
#include "../record/record.h"
#include "kernels.h"

enum { MOST_PACKED_BYTES = 32768 };

// This has the layout of the first fields of CUlaunchConfig.
struct launch_config {
  uint32_t grid[3], block[3], shared_bytes;
  CUstream stream;
};

// A program may pass all of a kernel's parameters in one buffer, through `extra`: a list of keys and values that ends
// with 0. Returns that buffer, and sets `size`.
static const void *packed_parameters(void **extra, size_t *size) {
  enum { BUFFER_POINTER = 1, BUFFER_SIZE = 2 };
  const void *buffer = NULL;
  for (; extra && ((uintptr_t)extra[0] == BUFFER_POINTER || (uintptr_t)extra[0] == BUFFER_SIZE); extra += 2) {
    if ((uintptr_t)extra[0] == BUFFER_POINTER)
      buffer = extra[1];
    else if (extra[1])
      *size = *(size_t *)extra[1];
  }
  if (!buffer || *size > MOST_PACKED_BYTES) *size = 0;
  return buffer;
}

// Reads a parameter before the record's lock is taken, so that an invalid pointer crashes here. If it crashed during
// the copy, with the lock held, a signal handler that waits for the program's other threads would deadlock.
static void touch(const void *parameter) { (void)*(const volatile char *)parameter; }

static size_t laid_out_size(const struct fl_kernel *kernel, void **parameters) {
  size_t size = 0;
  for (uint32_t index = 0; index < kernel->count; index++) {
    if (!parameters[index]) return 0;
    if (kernel->parameters[index].size) touch(parameters[index]);
    size_t end = (size_t)kernel->parameters[index].offset + kernel->parameters[index].size;
    if (end > size) size = end;
  }
  return size;
}

// Most parameters have 4 or 8 bytes, for which a call to memcpy costs more than the copy. With a constant size, the
// compiler inlines it.
static void copy_parameter(uint8_t *to, const void *from, size_t size) {
  if (size == 8)
    memcpy(to, from, 8);
  else if (size == 4)
    memcpy(to, from, 4);
  else
    memcpy(to, from, size);
}

// Only the gaps between parameters are cleared, since one parameter can be a struct of kilobytes.
static void lay_out(uint8_t *to, const struct fl_kernel *kernel, void **parameters) {
  size_t written = 0;
  for (uint32_t index = 0; index < kernel->count; index++) {
    struct fl_parameter parameter = kernel->parameters[index];
    if (parameter.offset > written) memset(to + written, 0, parameter.offset - written);
    copy_parameter(to + parameter.offset, parameters[index], parameter.size);
    if (parameter.offset + parameter.size > written) written = parameter.offset + parameter.size;
  }
}

static struct ticket write_launch(CUfunction handle, const struct launch_config *config, bool per_thread,
                                  uint16_t flags, void **parameters, void **extra) {
  static uint64_t launches;
  // The fl_kernel is seldom in the CPU's cache, so its first two cache lines are prefetched while the call stack is
  // read.
  struct known_kernel known = kernel_of(handle);
  const struct fl_kernel *kernel = (struct fl_kernel *)(record_section(FL_DEFINITIONS) + known.kernel);
  __builtin_prefetch(&kernel->count);
  __builtin_prefetch((const char *)&kernel->count + CACHE_LINE);
  uint64_t stream = stream_of(config->stream, per_thread);
  struct fl_event event = {.entry = {.kind = FL_LAUNCH, .flags = flags},
                           .stream = stream,
                           .capture = capture_of_stream(stream),
                           .result = FL_PENDING,
                           .device = driver_current_device()};
  event_add_caller(&event);
  size_t size = 0;
  const void *packed = parameters ? NULL : packed_parameters(extra, &size);
  if (packed && size) touch(packed);
  if (parameters && known.kernel) size = laid_out_size(kernel, parameters);

  record_lock();
  struct fl_launch *launch = event_reserve(sizeof *launch + size);
  launch->event = event;
  launch->ordinal = event.capture ? 0 : ++launches;
  launch->kernel = known.kernel;
  launch->code = known.code;
  launch->shared_bytes = config->shared_bytes;
  launch->parameter_size = (uint32_t)size;
  memcpy(launch->grid, config->grid, sizeof launch->grid);
  memcpy(launch->block, config->block, sizeof launch->block);
  if (packed)
    memcpy(launch->parameters, packed, size);
  else if (parameters && size)
    lay_out(launch->parameters, kernel, parameters);
  struct ticket ticket = event_commit(&launch->event, sizeof *launch + size, false);
  record_unlock();
  return ticket;
}

#define LAUNCH_PARAMETERS                                                                                   \
  CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, \
      unsigned block_z, unsigned shared_bytes, CUstream stream, void **parameters
#define LAUNCH_ARGUMENTS kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, parameters

STREAM_HOOK(cuLaunchKernel, _ptsz, "cuLaunchKernel", 4000, (LAUNCH_PARAMETERS, void **extra),
            (LAUNCH_ARGUMENTS, extra)) {
  struct launch_config config = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};
  return RECORDED(write_launch(kernel, &config, per_thread, 0, parameters, extra), real(LAUNCH_ARGUMENTS, extra));
}

STREAM_HOOK(cuLaunchCooperativeKernel, _ptsz, "cuLaunchCooperativeKernel", 9000, (LAUNCH_PARAMETERS),
            (LAUNCH_ARGUMENTS)) {
  struct launch_config config = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};
  return RECORDED(write_launch(kernel, &config, per_thread, FL_COOPERATIVE, parameters, NULL), real(LAUNCH_ARGUMENTS));
}

STREAM_HOOK(cuLaunchKernelEx, _ptsz, "cuLaunchKernelEx", 11060,
            (const struct launch_config *config, CUfunction kernel, void **parameters, void **extra),
            (config, kernel, parameters, extra)) {
  if (!config) return real(config, kernel, parameters, extra);
  return RECORDED(write_launch(kernel, config, per_thread, 0, parameters, extra),
                  real(config, kernel, parameters, extra));
}
