// Records memory copies, and the bytes that host-to-device copies transfer.
#include <time.h>

#include "../loading/hook.h"
#include "../record/events.h"
#include "../record/record.h"
#include "../record/ring.h"

static struct fl_copy plain_copy(uint16_t flags, uint64_t stream, uint64_t destination, uint64_t source, size_t size) {
  return (struct fl_copy){event_on_stream(FL_COPY, flags, stream), destination, source, size, .rows = 1};
}

// Whether the CPU can read a copy's source. The driver is asked, because it accepts a device pointer even where the
// call expects host memory.
static bool is_readable_source(const struct fl_copy *copy) {
  enum memory_place place = driver_place_of(copy->source);
  return place == PLACE_PINNED || place == PLACE_PAGEABLE_OR_NONE;
}

static bool is_worth_keeping(const struct fl_copy *copy) {
  if (copy->event.capture || copy->rows != 1 || copy->size == 0 || copy->size > FL_MAX_LARGE_COPY) return false;
  if (copy->event.entry.flags & FL_TO_HOST) return false;
  return is_readable_source(copy) &&
         (copy->event.entry.flags & FL_FROM_HOST || driver_place_of(copy->destination) == PLACE_DEVICE);
}

// Limits the rate at which the bytes of large copies are saved. A job can upload gigabytes a second, and at this rate
// saving them takes a few thousandths of its time. Unused allowance accumulates for up to one second. The caller must
// hold the record's lock.
static bool has_allowance_for(uint64_t size) {
  enum { BYTES_PER_MS = 16 << 10, MOST_SAVED_MS = 1000 };
  static int64_t spent_until_ms = INT64_MIN;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  int64_t now_ms = time.tv_sec * 1000 + time.tv_nsec / 1000000;
  int64_t start_ms = spent_until_ms > now_ms - MOST_SAVED_MS ? spent_until_ms : now_ms - MOST_SAVED_MS;
  int64_t end_ms = start_ms + (int64_t)(size / BYTES_PER_MS);
  if (end_ms > now_ms) return false;
  spent_until_ms = end_ms;
  return true;
}

static CUresult keep_bytes(const struct fl_copy *copy, CUresult result) {
  if (result != CUDA_SUCCESS || !is_worth_keeping(copy)) return result;
  struct fl_copied_bytes bytes = {{.kind = FL_BYTES}, copy->event.sequence, copy->destination, copy->size};
  enum fl_section_index ring = copy->size <= FL_MAX_SMALL_COPY ? FL_COPIED_BYTES : FL_LARGE_COPIES;
  record_lock();
  if (ring == FL_COPIED_BYTES || has_allowance_for(copy->size))
    ring_append(ring, &bytes.entry, sizeof bytes, (const void *)copy->source, copy->size);
  record_unlock();
  return result;
}

#define COPY_PARAMETERS CUdeviceptr destination, CUdeviceptr source, size_t size

// Defines the hooks of a copy and of its asynchronous form.
#define COPY_HOOKS(name, async_name, base_name, since, flags, then)                                                 \
  STREAM_HOOK(name, _ptds, base_name, since, (COPY_PARAMETERS), (destination, source, size)) {                      \
    struct fl_copy copy = plain_copy(flags, stream_of(NULL, per_thread), destination, source, size);                \
    return then(&copy, RECORDED(event_write(&copy.event, sizeof copy), real(destination, source, size)));           \
  }                                                                                                                 \
  STREAM_HOOK(async_name, _ptsz, base_name "Async", since, (COPY_PARAMETERS, CUstream stream),                      \
              (destination, source, size, stream)) {                                                                \
    struct fl_copy copy = plain_copy((flags) | FL_ASYNC, stream_of(stream, per_thread), destination, source, size); \
    return then(&copy, RECORDED(event_write(&copy.event, sizeof copy), real(destination, source, size, stream)));   \
  }
#define NOTHING_MORE(copy, result) (result)

COPY_HOOKS(cuMemcpy, cuMemcpyAsync, "cuMemcpy", 4000, 0, keep_bytes)
COPY_HOOKS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, "cuMemcpyHtoD", 3020, FL_FROM_HOST, keep_bytes)
COPY_HOOKS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, "cuMemcpyDtoH", 3020, FL_TO_HOST, NOTHING_MORE)
COPY_HOOKS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, "cuMemcpyDtoD", 3020, 0, NOTHING_MORE)

#define PEER_PARAMETERS CUdeviceptr destination, void *to_context, CUdeviceptr source, void *from_context, size_t size
#define PEER_ARGUMENTS destination, to_context, source, from_context, size

STREAM_HOOK(cuMemcpyPeer, _ptds, "cuMemcpyPeer", 4000, (PEER_PARAMETERS), (PEER_ARGUMENTS)) {
  struct fl_copy copy = plain_copy(0, stream_of(NULL, per_thread), destination, source, size);
  return RECORDED(event_write(&copy.event, sizeof copy), real(PEER_ARGUMENTS));
}

STREAM_HOOK(cuMemcpyPeerAsync, _ptsz, "cuMemcpyPeerAsync", 4000, (PEER_PARAMETERS, CUstream stream),
            (PEER_ARGUMENTS, stream)) {
  struct fl_copy copy = plain_copy(FL_ASYNC, stream_of(stream, per_thread), destination, source, size);
  return RECORDED(event_write(&copy.event, sizeof copy), real(PEER_ARGUMENTS, stream));
}

// ---- 2D copies

enum { TYPE_HOST = 1, TYPE_ARRAY = 3 };

// This has the layout of CUDA_MEMCPY2D.
struct copy_of_rows {
  struct side {
    size_t x, y;
    int type;
    uint64_t host, device, array;
    size_t pitch;
  } source, destination;
  size_t width, height;
};

static uint64_t start_of(const struct side *side) {
  return (side->type == TYPE_HOST ? side->host : side->device) + side->y * side->pitch + side->x;
}

static struct ticket write_rows(const struct copy_of_rows *rows, uint16_t flags, uint64_t stream) {
  if (!rows || rows->source.type == TYPE_ARRAY || rows->destination.type == TYPE_ARRAY)
    return marker_write(FL_OTHER_WORK, flags, stream, NULL);
  if (rows->source.type == TYPE_HOST) flags |= FL_FROM_HOST;
  if (rows->destination.type == TYPE_HOST) flags |= FL_TO_HOST;
  struct fl_copy copy = plain_copy(flags, stream, start_of(&rows->destination), start_of(&rows->source), rows->width);
  copy.rows = rows->height;
  copy.destination_pitch = rows->destination.pitch;
  copy.source_pitch = rows->source.pitch;
  return event_write(&copy.event, sizeof copy);
}

STREAM_HOOK(cuMemcpy2D_v2, _ptds, "cuMemcpy2D", 3020, (const struct copy_of_rows *rows), (rows)) {
  return RECORDED(write_rows(rows, 0, stream_of(NULL, per_thread)), real(rows));
}

STREAM_HOOK(cuMemcpy2DUnaligned_v2, _ptds, "cuMemcpy2DUnaligned", 3020, (const struct copy_of_rows *rows), (rows)) {
  return RECORDED(write_rows(rows, 0, stream_of(NULL, per_thread)), real(rows));
}

STREAM_HOOK(cuMemcpy2DAsync_v2, _ptsz, "cuMemcpy2DAsync", 3020, (const struct copy_of_rows *rows, CUstream stream),
            (rows, stream)) {
  return RECORDED(write_rows(rows, FL_ASYNC, stream_of(stream, per_thread)), real(rows, stream));
}

// ---- Copies for which only the stream and the call stack are recorded

#define OTHER_COPY_HOOK(name, suffix, base_name, since, flags, stream, parameters, arguments)                 \
  STREAM_HOOK(name, suffix, base_name, since, parameters, arguments) {                                        \
    return RECORDED(marker_write(FL_OTHER_WORK, flags, stream_of(stream, per_thread), NULL), real arguments); \
  }
#define BATCH_PARAMETERS void *to, void *from, void *sizes, size_t count, void *kinds, void *starts, size_t kind_count
#define BATCH_ARGUMENTS to, from, sizes, count, kinds, starts, kind_count

OTHER_COPY_HOOK(cuMemcpy3D_v2, _ptds, "cuMemcpy3D", 3020, 0, NULL, (void *copy), (copy))
OTHER_COPY_HOOK(cuMemcpy3DPeer, _ptds, "cuMemcpy3DPeer", 4000, 0, NULL, (void *copy), (copy))
OTHER_COPY_HOOK(cuMemcpy3DAsync_v2, _ptsz, "cuMemcpy3DAsync", 3020, FL_ASYNC, stream, (void *copy, CUstream stream),
                (copy, stream))
OTHER_COPY_HOOK(cuMemcpy3DPeerAsync, _ptsz, "cuMemcpy3DPeerAsync", 4000, FL_ASYNC, stream,
                (void *copy, CUstream stream), (copy, stream))
OTHER_COPY_HOOK(cuMemcpyBatchAsync, _ptsz, "cuMemcpyBatchAsync", 12080, FL_ASYNC, stream,
                (BATCH_PARAMETERS, size_t *failed, CUstream stream), (BATCH_ARGUMENTS, failed, stream))
OTHER_COPY_HOOK(cuMemcpyBatchAsync_v2, _ptsz, "cuMemcpyBatchAsync", 13000, FL_ASYNC, stream,
                (BATCH_PARAMETERS, CUstream stream), (BATCH_ARGUMENTS, stream))
OTHER_COPY_HOOK(cuMemcpy3DBatchAsync, _ptsz, "cuMemcpy3DBatchAsync", 12080, FL_ASYNC, stream,
                (size_t count, void *copies, size_t *failed, uint64_t flags, CUstream stream),
                (count, copies, failed, flags, stream))
OTHER_COPY_HOOK(cuMemcpy3DBatchAsync_v2, _ptsz, "cuMemcpy3DBatchAsync", 13000, FL_ASYNC, stream,
                (size_t count, void *copies, uint64_t flags, CUstream stream), (count, copies, flags, stream))
