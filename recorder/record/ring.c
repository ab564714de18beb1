#include "ring.h"

#include <string.h>

#include "definitions.h"
#include "record.h"

// When a ring wraps round, its memory is no longer in the CPU's caches, so it is prefetched this many bytes ahead.
enum { FETCHED_AHEAD = 4096 };

// Old entries are dropped a block at a time. Dropping them singly would cost a cache miss to read each one's size.
enum { BLOCK = 64 << 10, MOST_BLOCKS = 2 * LARGEST_RING / BLOCK };

// For each 64 KiB block of a ring, the position of the first entry that starts in that block or later. The table covers
// twice the ring's length, because the head can be in the same block as the tail, one lap ahead of it.
static uint64_t first_entries[FL_SECTION_COUNT][MOST_BLOCKS];

static uint64_t *first_entry_of(enum fl_section_index ring, uint64_t block) {
  return &first_entries[ring][block % MOST_BLOCKS];
}

static struct fl_entry *at(enum fl_section_index ring, uint64_t position) {
  return (struct fl_entry *)(record_section(ring) + (position & (record_header->sections[ring].capacity - 1)));
}

static void make_room(enum fl_section_index ring, uint64_t size) {
  struct fl_section *section = &record_header->sections[ring];
  if (section->head + size - section->tail <= section->capacity) return;
  uint64_t oldest_kept = section->head + size - section->capacity, tail = *first_entry_of(ring, oldest_kept / BLOCK);
  record_publish(&section->tail, tail >= oldest_kept ? tail : *first_entry_of(ring, oldest_kept / BLOCK + 1));
}

uint64_t ring_commit(enum fl_section_index ring, struct fl_entry *entry, size_t size) {
  struct fl_section *section = &record_header->sections[ring];
  uint64_t position = section->head, end = position + entry_size(size);
  entry->size = entry_size(size);
  record_publish(&section->head, end);
  for (uint64_t block = position / BLOCK + 1; block <= end / BLOCK; block++) *first_entry_of(ring, block) = end;
  for (uint64_t line = position; line < end; line += CACHE_LINE)
    __builtin_prefetch(at(ring, line + FETCHED_AHEAD), 1, 2);
  return position;
}

struct fl_entry *ring_reserve(enum fl_section_index ring, size_t size) {
  struct fl_section *section = &record_header->sections[ring];
  uint32_t whole = entry_size(size);
  uint64_t before_end = section->capacity - (section->head & (section->capacity - 1));
  if (whole > before_end) {
    make_room(ring, before_end);
    *at(ring, section->head) = (struct fl_entry){.kind = FL_PADDING};
    ring_commit(ring, at(ring, section->head), before_end);
  }
  make_room(ring, whole);
  struct fl_entry *place = at(ring, section->head);
  // This zeroes the padding that rounds the entry up to a multiple of 8 bytes.
  memset((char *)place + whole - 8, 0, 8);
  return place;
}

uint64_t ring_append(enum fl_section_index ring, const struct fl_entry *entry, size_t size, const void *rest,
                     size_t rest_size) {
  struct fl_entry *place = ring_reserve(ring, size + rest_size);
  memcpy(place, entry, size);
  if (rest_size) memcpy((char *)place + size, rest, rest_size);
  return ring_commit(ring, place, size + rest_size);
}

struct fl_entry *ring_entry(enum fl_section_index ring, uint64_t position) {
  return position >= record_header->sections[ring].tail ? at(ring, position) : NULL;
}

// If another thread moves the head meanwhile, the wrong place is fetched, which does no harm.
__attribute__((no_sanitize("thread"))) void ring_prefetch(enum fl_section_index ring) {
  const char *place = (const char *)at(ring, *(volatile uint64_t *)&record_header->sections[ring].head);
  // Three cache lines cover an allocation or a free, and a launch apart from its parameters.
  for (size_t line = 0; line < 3; line++) __builtin_prefetch(place + line * CACHE_LINE, 1);
}
