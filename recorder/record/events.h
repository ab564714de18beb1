// Writes events, with who made them and from where.
#pragma once
#include <stddef.h>

#include "../driver/driver.h"
#include "../format.h"
#include "ring.h"

// The stream that a call means: 0 is one of the two default streams, by the form of the function.
static inline uint64_t stream_of(CUstream stream, bool per_thread) {
  return stream ? (uintptr_t)stream : per_thread ? FL_PER_THREAD_STREAM : FL_LEGACY_STREAM;
}

// Fills in the calling thread, its stack and its node of the backward pass. The record must not be locked.
void event_add_caller(struct fl_event *event);

// Makes the common part of an event whose result is not known yet, with the calling thread and its stack. Launches and
// tensor events are so frequent that they fill this part in themselves, because copying a freshly written struct stalls
// the CPU.
struct fl_event event_of_host(enum fl_kind kind, uint16_t flags, int device);

// The same for work that is given to a stream on the thread's current device, and may thereby be captured.
struct fl_event event_on_stream(enum fl_kind kind, uint16_t flags, uint64_t stream);

// Where an event was written, so that its result can be added.
struct ticket {
  uint64_t sequence;
  uint64_t position;
  uint64_t graph_position;
  bool is_in_graph_ring;
};

// The most frequent events are built in the ring itself, between these two calls, with the record locked. `size` is
// that of the whole event. event_commit numbers the event and makes it visible.
static inline void *event_reserve(size_t size) { return ring_reserve(FL_EVENTS, size); }
struct ticket event_commit(struct fl_event *event, size_t size, bool concerns_graph);

// Takes the lock, numbers the event and copies it into the ring.
struct ticket event_write(struct fl_event *event, size_t size);

// Returns `result`.
CUresult event_finish(struct ticket ticket, CUresult result);

struct ticket marker_write(enum fl_kind kind, uint16_t flags, uint64_t stream, const void *handle);

// Writes an event, then makes the call to the driver, and gives its result to both the event and the caller.
#define RECORDED(write, call)        \
  ({                                 \
    struct ticket ticket_ = (write); \
    event_finish(ticket_, (call));   \
  })
