// Maintains FL_BUFFERS, the list of live buffers, and writes the events that change it. The caller must not hold the
// record's lock.
#pragma once
#include "events.h"

// Prefetches the hash bucket that adding or removing a buffer at this address will need.
void buffer_prefetch(uint64_t address);

// Writes `event` as an allocation that has succeeded, and lists the buffer.
struct ticket buffer_add(const struct fl_event *event, enum fl_buffer_kind kind, uint64_t address, uint64_t size);

// Adds a shape to the tensor that was added with this ticket.
void buffer_set_shape(struct ticket ticket, uint64_t address, uint8_t rank, const uint32_t shape[FL_MAX_RANK],
                      uint8_t element_type);

// Records `event` as the free of a buffer, and copies the buffer's description to `removed` unless that is NULL. A
// PyTorch tensor can have the same address as the allocation that it was cut from, so `is_tensor` says which is meant.
// If no such buffer is known, nothing is recorded and an empty ticket is returned.
struct ticket buffer_remove(const struct fl_event *event, uint64_t address, bool is_tensor, struct fl_buffer *removed);

// Lists a buffer as live again after the driver's call to free it has failed.
void buffer_restore(const struct fl_buffer *buffer);

// Copies a slot, which may be empty, into `buffer`. Returns false if `slot` is past the last slot in use.
bool buffer_in_slot(uint32_t slot, struct fl_buffer *buffer);
