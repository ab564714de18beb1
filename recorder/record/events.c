#include "events.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../stacks/native-stack.h"
#include "../stacks/python-stack.h"
#include "../torch/autograd.h"
#include "captures.h"
#include "record.h"

void event_add_caller(struct fl_event *event) {
  static _Thread_local uint32_t thread;
  if (!thread) thread = (uint32_t)syscall(SYS_gettid);
  ring_prefetch(FL_EVENTS);
  event->thread = thread;
  event->stack = python_stack();
  event->backward = autograd_backward();
  if (!event->stack && !event->backward) event->stack = native_stack();
}

struct fl_event event_of_host(enum fl_kind kind, uint16_t flags, int device) {
  struct fl_event event = {.entry = {.kind = (uint16_t)kind, .flags = flags}, .result = FL_PENDING, .device = device};
  event_add_caller(&event);
  return event;
}

struct fl_event event_on_stream(enum fl_kind kind, uint16_t flags, uint64_t stream) {
  struct fl_event event = event_of_host(kind, flags, driver_current_device());
  event.stream = stream;
  event.capture = capture_of_stream(stream);
  return event;
}

struct ticket event_commit(struct fl_event *event, size_t size, bool concerns_graph) {
  struct ticket ticket = {.sequence = ++record_sequence, .is_in_graph_ring = concerns_graph || event->capture};
  event->sequence = ticket.sequence;
  ticket.position = ring_commit(FL_EVENTS, &event->entry, size);
  if (ticket.is_in_graph_ring) ticket.graph_position = ring_append(FL_GRAPH_EVENTS, &event->entry, size, NULL, 0);
  if (event->capture) capture_count_event(event);
  return ticket;
}

struct ticket event_write(struct fl_event *event, size_t size) {
  record_lock();
  struct ticket ticket = event_commit(memcpy(event_reserve(size), event, size), size, false);
  record_unlock();
  event->sequence = ticket.sequence;
  return ticket;
}

static void set_result(enum fl_section_index ring, uint64_t position, CUresult result) {
  struct fl_event *event = (struct fl_event *)ring_entry(ring, position);
  if (event) event->result = result;
}

CUresult event_finish(struct ticket ticket, CUresult result) {
  if (!ticket.sequence) return result;
  record_lock();
  set_result(FL_EVENTS, ticket.position, result);
  if (ticket.is_in_graph_ring) set_result(FL_GRAPH_EVENTS, ticket.graph_position, result);
  record_unlock();
  return result;
}

struct ticket marker_write(enum fl_kind kind, uint16_t flags, uint64_t stream, const void *handle) {
  struct fl_marker marker = {event_on_stream(kind, flags, stream), (uintptr_t)handle};
  return event_write(&marker.event, sizeof marker);
}
