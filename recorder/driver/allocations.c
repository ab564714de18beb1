// Records the driver's allocations and frees, and the destruction of a context, which frees all of its buffers.
#include "../dumps/dump-memory.h"
#include "../loading/hook.h"
#include "../record/buffers.h"
#include "kernels.h"

static struct fl_event buffer_event(enum fl_kind kind, uint64_t stream) {
  return event_on_stream(kind, stream == FL_NO_STREAM ? 0 : FL_ASYNC, stream);
}

// Records an allocation if the driver's call succeeded. `address` is not dereferenced otherwise.
static CUresult allocated(CUresult result, enum fl_buffer_kind kind, const CUdeviceptr *address, size_t size,
                          uint64_t stream) {
  if (result != CUDA_SUCCESS || !*address) return result;
  struct fl_event event = buffer_event(FL_ALLOCATE, stream);
  buffer_add(&event, kind, *address, size);
  dump_memory_update();
  return result;
}

struct release {
  struct fl_buffer buffer;
  struct ticket ticket;
};

// The buffer is removed from the list of live buffers before the driver frees it, because another thread may be given
// the same address as soon as the driver has done so.
static struct release begin_free(CUdeviceptr address, uint64_t stream) {
  struct fl_event event = buffer_event(FL_FREE, stream);
  struct release release = {0};
  release.ticket = buffer_remove(&event, address, false, &release.buffer);
  return release;
}

static CUresult end_free(const struct release *release, CUresult result) {
  event_finish(release->ticket, result);
  if (result == CUDA_SUCCESS)
    dump_memory_update();
  else if (release->ticket.sequence)
    buffer_restore(&release->buffer);
  return result;
}

HOOK(cuMemAlloc_v2, "cuMemAlloc", 3020, (CUdeviceptr * address, size_t size), (address, size)) {
  return allocated(real(address, size), FL_DEVICE, address, size, FL_NO_STREAM);
}

HOOK(cuMemAllocPitch_v2, "cuMemAllocPitch", 3020,
     (CUdeviceptr * address, size_t *pitch, size_t width, size_t height, unsigned element_size),
     (address, pitch, width, height, element_size)) {
  CUresult result = real(address, pitch, width, height, element_size);
  return allocated(result, FL_DEVICE, address, result == CUDA_SUCCESS ? *pitch * height : 0, FL_NO_STREAM);
}

HOOK(cuMemAllocManaged, "cuMemAllocManaged", 6000, (CUdeviceptr * address, size_t size, unsigned flags),
     (address, size, flags)) {
  return allocated(real(address, size, flags), FL_MANAGED, address, size, FL_NO_STREAM);
}

STREAM_HOOK(cuMemAllocAsync, _ptsz, "cuMemAllocAsync", 11020, (CUdeviceptr * address, size_t size, CUstream stream),
            (address, size, stream)) {
  return allocated(real(address, size, stream), FL_POOL, address, size, stream_of(stream, per_thread));
}

STREAM_HOOK(cuMemAllocFromPoolAsync, _ptsz, "cuMemAllocFromPoolAsync", 11020,
            (CUdeviceptr * address, size_t size, void *pool, CUstream stream), (address, size, pool, stream)) {
  return allocated(real(address, size, pool, stream), FL_POOL, address, size, stream_of(stream, per_thread));
}

HOOK(cuMemMap, "cuMemMap", 10020, (CUdeviceptr address, size_t size, size_t offset, uint64_t memory, uint64_t flags),
     (address, size, offset, memory, flags)) {
  return allocated(real(address, size, offset, memory, flags), FL_MAPPED, &address, size, FL_NO_STREAM);
}

HOOK(cuMemHostAlloc, "cuMemHostAlloc", 2020, (CUdeviceptr * address, size_t size, unsigned flags),
     (address, size, flags)) {
  return allocated(real(address, size, flags), FL_PINNED, address, size, FL_NO_STREAM);
}

HOOK(cuMemAllocHost_v2, "cuMemAllocHost", 3020, (CUdeviceptr * address, size_t size), (address, size)) {
  return allocated(real(address, size), FL_PINNED, address, size, FL_NO_STREAM);
}

HOOK(cuMemHostRegister_v2, "cuMemHostRegister", 6050, (CUdeviceptr address, size_t size, unsigned flags),
     (address, size, flags)) {
  return allocated(real(address, size, flags), FL_PINNED, &address, size, FL_NO_STREAM);
}

struct ipc_handle {
  char reserved[64];
};

HOOK(cuIpcOpenMemHandle_v2, "cuIpcOpenMemHandle", 11000,
     (CUdeviceptr * address, struct ipc_handle handle, unsigned flags), (address, handle, flags)) {
  CUresult result = real(address, handle, flags);
  size_t size = result == CUDA_SUCCESS ? driver_allocation_size(*address) : 0;
  return size ? allocated(result, FL_IMPORTED, address, size, FL_NO_STREAM) : result;
}

#define FREE_HOOK(name, base_name, since)                          \
  HOOK(name, base_name, since, (CUdeviceptr address), (address)) { \
    struct release release = begin_free(address, FL_NO_STREAM);    \
    return end_free(&release, real(address));                      \
  }

FREE_HOOK(cuMemFree_v2, "cuMemFree", 3020)
FREE_HOOK(cuMemFreeHost, "cuMemFreeHost", 2000)
FREE_HOOK(cuMemHostUnregister, "cuMemHostUnregister", 4000)
FREE_HOOK(cuIpcCloseMemHandle, "cuIpcCloseMemHandle", 4010)

STREAM_HOOK(cuMemFreeAsync, _ptsz, "cuMemFreeAsync", 11020, (CUdeviceptr address, CUstream stream), (address, stream)) {
  struct release release = begin_free(address, stream_of(stream, per_thread));
  return end_free(&release, real(address, stream));
}

// One call may unmap several adjacent mappings. They can be recorded after the call, unlike other frees, because the
// address range stays reserved and no other thread can be given it.
HOOK(cuMemUnmap, "cuMemUnmap", 10020, (CUdeviceptr address, size_t size), (address, size)) {
  CUresult result = real(address, size);
  for (CUdeviceptr next = address; result == CUDA_SUCCESS && next < address + size;) {
    struct release release = begin_free(next, FL_NO_STREAM);
    end_free(&release, result);
    if (!release.buffer.size) break;
    next += release.buffer.size;
  }
  return result;
}

// Records the destruction of a context, and a free for each of its buffers. The list of live buffers does not say which
// context owns a buffer, so the driver is asked which addresses are no longer allocated.
static CUresult context_ended(CUresult result, int device) {
  if (result != CUDA_SUCCESS) return result;
  kernel_forget_handles();
  struct fl_marker end = {.event = event_of_host(FL_CONTEXT_END, 0, device)};
  end.event.result = result;
  event_write(&end.event, sizeof end);
  struct fl_buffer buffer;
  for (uint32_t slot = 0; buffer_in_slot(slot, &buffer); slot++) {
    if (!buffer.address || driver_place_of(buffer.address) != PLACE_PAGEABLE_OR_NONE) continue;
    struct fl_event release = end.event;
    release.entry.kind = FL_FREE;
    buffer_remove(&release, buffer.address, buffer.kind == FL_TENSOR, NULL);
  }
  dump_memory_update();
  return result;
}

HOOK(cuCtxDestroy_v2, "cuCtxDestroy", 4000, (void *context), (context)) { return context_ended(real(context), -1); }

HOOK(cuDevicePrimaryCtxReset_v2, "cuDevicePrimaryCtxReset", 11000, (int device), (device)) {
  return context_ended(real(device), device);
}

HOOK(cuDevicePrimaryCtxRelease_v2, "cuDevicePrimaryCtxRelease", 11000, (int device), (device)) {
  CUresult result = real(device);
  return driver_context_has_ended(device) ? context_ended(result, device) : result;
}

// The CUDA runtime still asks for the original versions of these two functions, without _v2.
HOOK(cuDevicePrimaryCtxReset, "cuDevicePrimaryCtxReset", 7000, (int device), (device)) {
  return cuDevicePrimaryCtxReset_v2_body(real, per_thread, device);
}

HOOK(cuDevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease", 7000, (int device), (device)) {
  return cuDevicePrimaryCtxRelease_v2_body(real, per_thread, device);
}
