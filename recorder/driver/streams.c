// Records the calls that order GPU work: stream creation, CUDA events, stream memory operations and host
// synchronisation.
#include "../loading/hook.h"
#include "../record/events.h"

static CUresult succeeded(CUresult result, enum fl_kind kind, uint16_t flags, uint64_t stream, const void *handle) {
  return result == CUDA_SUCCESS ? event_finish(marker_write(kind, flags, stream, handle), result) : result;
}

static CUresult created(CUresult result, const CUstream *stream, unsigned flags) {
  enum { NON_BLOCKING = 1 };
  if (result != CUDA_SUCCESS) return result;
  return succeeded(result, FL_STREAM_CREATE, flags & NON_BLOCKING ? FL_NON_BLOCKING : 0, (uintptr_t)*stream, NULL);
}

HOOK(cuStreamCreate, "cuStreamCreate", 2000, (CUstream * stream, unsigned flags), (stream, flags)) {
  return created(real(stream, flags), stream, flags);
}

HOOK(cuStreamCreateWithPriority, "cuStreamCreateWithPriority", 5050, (CUstream * stream, unsigned flags, int priority),
     (stream, flags, priority)) {
  return created(real(stream, flags, priority), stream, flags);
}

// Hooks a call that is recorded as an fl_marker on the stream in its parameter `stream`.
#define MARKER_HOOK(name, since, kind, handle, parameters, arguments)                              \
  STREAM_HOOK(name, _ptsz, #name, since, parameters, arguments) {                                  \
    return RECORDED(marker_write(kind, 0, stream_of(stream, per_thread), handle), real arguments); \
  }

MARKER_HOOK(cuEventRecord, 2000, FL_EVENT_RECORD, event, (CUevent event, CUstream stream), (event, stream))
MARKER_HOOK(cuEventRecordWithFlags, 11010, FL_EVENT_RECORD, event, (CUevent event, CUstream stream, unsigned flags),
            (event, stream, flags))
MARKER_HOOK(cuStreamWaitEvent, 3020, FL_EVENT_WAIT, event, (CUstream stream, CUevent event, unsigned flags),
            (stream, event, flags))
MARKER_HOOK(cuLaunchHostFunc, 10000, FL_HOST_FUNCTION, function, (CUstream stream, void *function, void *data),
            (stream, function, data))
MARKER_HOOK(cuStreamAddCallback, 5000, FL_HOST_FUNCTION, function,
            (CUstream stream, void *function, void *data, unsigned flags), (stream, function, data, flags))

// ---- Host synchronisation

MARKER_HOOK(cuStreamSynchronize, 2000, FL_SYNC_STREAM, NULL, (CUstream stream), (stream))

STREAM_HOOK(cuStreamQuery, _ptsz, "cuStreamQuery", 2000, (CUstream stream), (stream)) {
  return succeeded(real(stream), FL_SYNC_STREAM, 0, stream_of(stream, per_thread), NULL);
}

HOOK(cuEventSynchronize, "cuEventSynchronize", 2000, (CUevent event), (event)) {
  return RECORDED(marker_write(FL_SYNC_EVENT, 0, FL_NO_STREAM, event), real(event));
}

HOOK(cuEventQuery, "cuEventQuery", 2000, (CUevent event), (event)) {
  return succeeded(real(event), FL_SYNC_EVENT, 0, FL_NO_STREAM, event);
}

// cuCtxSynchronize has no parameters, but the macros need at least one. The driver ignores the register that passes it.
HOOK(cuCtxSynchronize, "cuCtxSynchronize", 2000, (void *unused), (unused)) {
  return RECORDED(marker_write(FL_SYNC_DEVICE, 0, FL_NO_STREAM, NULL), real(unused));
}

HOOK(cuCtxSynchronize_v2, "cuCtxSynchronize", 13000, (void *context), (context)) {
  struct fl_marker wait = {.event = event_of_host(FL_SYNC_DEVICE, 0, driver_device_of(context))};
  return RECORDED(event_write(&wait.event, sizeof wait), real(context));
}

// ---- Stream memory operations

static struct ticket write_value(enum fl_kind kind, uint64_t stream, CUdeviceptr address, uint64_t value, uint32_t size,
                                 unsigned flags) {
  enum { CONDITION_BITS = 3 };
  struct fl_value operation = {event_on_stream(kind, 0, stream), address, size == 4 ? (uint32_t)value : value, size,
                               kind == FL_VALUE_WAIT ? flags & CONDITION_BITS : 0};
  return event_write(&operation.event, sizeof operation);
}

#define VALUE_HOOK(name, base_name, since, kind, type)                                                           \
  STREAM_HOOK(name, _ptsz, base_name, since, (CUstream stream, CUdeviceptr address, type value, unsigned flags), \
              (stream, address, value, flags)) {                                                                 \
    return RECORDED(write_value(kind, stream_of(stream, per_thread), address, value, sizeof value, flags),       \
                    real(stream, address, value, flags));                                                        \
  }
#define VALUE_HOOKS(name, first_since, kind, type) \
  VALUE_HOOK(name, #name, first_since, kind, type) \
  VALUE_HOOK(name##_v2, #name, 11070, kind, type)

VALUE_HOOKS(cuStreamWaitValue32, 8000, FL_VALUE_WAIT, uint32_t)
VALUE_HOOKS(cuStreamWaitValue64, 9000, FL_VALUE_WAIT, uint64_t)
VALUE_HOOKS(cuStreamWriteValue32, 8000, FL_VALUE_WRITE, uint32_t)
VALUE_HOOKS(cuStreamWriteValue64, 9000, FL_VALUE_WRITE, uint64_t)

// This has the layout of CUstreamBatchMemOpParams.
struct operation {
  enum { WAIT_32 = 1, WRITE_32 = 2, FLUSH = 3, WAIT_64 = 4, WRITE_64 = 5, BARRIER = 6 } type;
  CUdeviceptr address;
  uint64_t value;
  unsigned flags;
  uint64_t rest[2];
};

static void write_operation(const struct operation *operation, uint64_t stream) {
  bool waits = operation->type == WAIT_32 || operation->type == WAIT_64;
  bool writes = operation->type == WRITE_32 || operation->type == WRITE_64;
  uint32_t size = operation->type >= WAIT_64 ? 8 : 4;
  enum fl_kind kind = waits ? FL_VALUE_WAIT : FL_VALUE_WRITE;
  if (waits || writes)
    event_finish(write_value(kind, stream, operation->address, operation->value, size, operation->flags), CUDA_SUCCESS);
  else if (operation->type != FLUSH && operation->type != BARRIER)
    succeeded(CUDA_SUCCESS, FL_OTHER_WORK, 0, stream, NULL);
}

#define BATCH_HOOK(name, since)                                                                \
  STREAM_HOOK(name, _ptsz, "cuStreamBatchMemOp", since,                                        \
              (CUstream stream, unsigned count, struct operation *operations, unsigned flags), \
              (stream, count, operations, flags)) {                                            \
    CUresult result = real(stream, count, operations, flags);                                  \
    for (unsigned index = 0; result == CUDA_SUCCESS && index < count; index++)                 \
      write_operation(&operations[index], stream_of(stream, per_thread));                      \
    return result;                                                                             \
  }

BATCH_HOOK(cuStreamBatchMemOp, 8000)
BATCH_HOOK(cuStreamBatchMemOp_v2, 11070)
