#include "buffers.h"

#include <string.h>

#include "../dumps/dump-memory.h"
#include "captures.h"
#include "map.h"
#include "record.h"
#include "ring.h"

enum { MOST_SLOTS = 1 << 18, BUCKETS = 1 << 14 };

// A chained hash table from a buffer's address to its slot in FL_BUFFERS. Slots are numbered from 1 here, so that 0
// ends a chain. Each slot is either in the chain of its address's bucket, or in the free list that starts at
// `first_empty`.
static uint32_t buckets[BUCKETS], next_in_chain[MOST_SLOTS + 1], first_empty;

static struct fl_buffer *slot_at(uint32_t slot) { return (struct fl_buffer *)record_section(FL_BUFFERS) + (slot - 1); }
static uint32_t slots_used(void) {
  return (uint32_t)(record_header->sections[FL_BUFFERS].head / sizeof(struct fl_buffer));
}
static uint32_t *bucket_of(uint64_t address) { return &buckets[hash_mix(0, address) % BUCKETS]; }

// Returns a pointer to the link that holds the buffer's slot number, or to the 0 at the end of the chain if the buffer
// is not listed.
static uint32_t *link_to(uint64_t address, bool is_tensor) {
  uint32_t *link = bucket_of(address);
  while (*link && (slot_at(*link)->address != address || (slot_at(*link)->kind == FL_TENSOR) != is_tensor))
    link = &next_in_chain[*link];
  return link;
}

void buffer_prefetch(uint64_t address) { __builtin_prefetch(bucket_of(address), 1); }

static void empty_slot(uint32_t *link) {
  uint32_t slot = *link;
  dump_memory_count(slot_at(slot), -1);
  record_publish(&slot_at(slot)->address, 0);
  *link = next_in_chain[slot];
  next_in_chain[slot] = first_empty;
  first_empty = slot;
}

static uint32_t take_slot(void) {
  struct fl_section *section = &record_header->sections[FL_BUFFERS];
  uint32_t slot = first_empty;
  if (slot) {
    first_empty = next_in_chain[slot];
    return slot;
  }
  if (section->head == section->capacity || slots_used() == MOST_SLOTS) return 0;
  record_publish(&section->head, section->head + sizeof(struct fl_buffer));
  return slots_used();
}

static void keep(const struct fl_buffer *buffer) {
  // A buffer that is still listed at this address was freed in some way that the recorder does not see.
  uint32_t *link = link_to(buffer->address, buffer->kind == FL_TENSOR);
  if (*link) empty_slot(link);
  // Count the buffer as memory in use even if the table has no slot for it. Without a slot its size is unknown when it
  // is freed, so it is never subtracted. Overcounting can only make a dump omit GPU memory, whereas undercounting could
  // make the dump huge, or make the driver abandon it.
  dump_memory_count(buffer, 1);
  uint32_t slot = take_slot();
  if (!slot) {
    record_gap(FL_GAP_BUFFERS_FULL);
    return;
  }
  // The address is stored last, since it marks the slot as filled.
  enum { REST = offsetof(struct fl_buffer, size) };
  memcpy((char *)slot_at(slot) + REST, (const char *)buffer + REST, sizeof *buffer - REST);
  record_publish(&slot_at(slot)->address, buffer->address);
  next_in_chain[slot] = *link;
  *link = slot;
}

struct ticket buffer_add(const struct fl_event *event, enum fl_buffer_kind kind, uint64_t address, uint64_t size) {
  record_lock();
  struct fl_buffer_event *written = event_reserve(sizeof *written);
  written->event = *event;
  written->event.result = CUDA_SUCCESS;
  written->buffer = (struct fl_buffer){.address = address,
                                       .size = size,
                                       .sequence = record_sequence + 1,
                                       .stack = event->stack,
                                       .backward = event->backward,
                                       .kind = (uint8_t)kind,
                                       .device = (int8_t)event->device,
                                       .rank = FL_NO_SHAPE};
  struct ticket ticket = event_commit(&written->event, sizeof *written, false);
  keep(&written->buffer);
  record_unlock();
  return ticket;
}

void buffer_set_shape(struct ticket ticket, uint64_t address, uint8_t rank, const uint32_t shape[FL_MAX_RANK],
                      uint8_t element_type) {
  record_lock();
  struct fl_buffer_event *allocation = (struct fl_buffer_event *)ring_entry(FL_EVENTS, ticket.position);
  uint32_t slot = *link_to(address, true);
  struct fl_buffer *copies[] = {allocation ? &allocation->buffer : NULL, slot ? slot_at(slot) : NULL};
  for (int index = 0; index < 2; index++) {
    struct fl_buffer *buffer = copies[index];
    if (!buffer || buffer->sequence != ticket.sequence) continue;
    memcpy(buffer->shape, shape, sizeof buffer->shape);
    buffer->element_type = element_type;
    __atomic_store_n(&buffer->rank, rank, __ATOMIC_RELEASE);
  }
  record_unlock();
}

struct ticket buffer_remove(const struct fl_event *event, uint64_t address, bool is_tensor, struct fl_buffer *removed) {
  struct ticket ticket = {0};
  record_lock();
  uint32_t *link = link_to(address, is_tensor);
  if (*link) {
    const struct fl_buffer *buffer = slot_at(*link);
    struct fl_buffer_event *written = event_reserve(sizeof *written);
    written->event = *event;
    written->event.device = (int32_t)buffer->device;
    written->buffer = *buffer;
    ticket = event_commit(&written->event, sizeof *written, capture_came_after(buffer->sequence));
    if (removed) *removed = *buffer;
    empty_slot(link);
  }
  record_unlock();
  return ticket;
}

void buffer_restore(const struct fl_buffer *buffer) {
  record_lock();
  keep(buffer);
  record_unlock();
}

bool buffer_in_slot(uint32_t slot, struct fl_buffer *buffer) {
  record_lock();
  bool exists = slot < slots_used();
  if (exists) *buffer = *slot_at(slot + 1);
  record_unlock();
  return exists;
}
