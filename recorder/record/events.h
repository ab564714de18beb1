// Writes events to the record, each with the thread and the call stack that it came from.
#pragma once
#include <stddef.h>

#include "../driver/driver.h"
#include "../format.h"
#include "ring.h"

// Resolves stream 0 to the legacy or the per-thread default stream, depending on which variant of the driver's function
// was called.
static inline uint64_t stream_of(CUstream stream, bool per_thread) {
  return stream ? (uintptr_t)stream : per_thread ? FL_PER_THREAD_STREAM : FL_LEGACY_STREAM;
}

// Fills in the calling thread, its stack, and the autograd node that it is evaluating in a backward pass. The caller
// must not hold the record's lock.
void event_add_caller(struct fl_event *event);

// Makes the common part of an event whose result is not known yet, with the calling thread and its stack. Launches and
// tensor events are so frequent that they fill this part in themselves, because copying a freshly written struct stalls
// the CPU.
struct fl_event event_of_host(enum fl_kind kind, uint16_t flags, int device);

// Like event_of_host, for work that is queued on a stream of the thread's current device. It also notes whether that
// stream is being captured into a graph.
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

// Stores the driver's result in the event that `ticket` refers to, and returns `result`.
CUresult event_finish(struct ticket ticket, CUresult result);

struct ticket marker_write(enum fl_kind kind, uint16_t flags, uint64_t stream, const void *handle);

// Writes an event, then makes the call to the driver, and gives its result to both the event and the caller.
#define RECORDED(write, call)        \
  ({                                 \
    struct ticket ticket_ = (write); \
    event_finish(ticket_, (call));   \
  })
