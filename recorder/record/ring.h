// Writes to the record's sections that are ring buffers. The caller must hold the record's lock.
#pragma once
#include <stddef.h>

#include "../format.h"

// Makes room for an entry of `size` bytes, over the oldest ones if need be, and returns where to write it. No reader
// sees the entry before ring_commit.
struct fl_entry *ring_reserve(enum fl_section_index ring, size_t size);

// Sets the size of the entry that was reserved, makes it visible, and returns its position.
uint64_t ring_commit(enum fl_section_index ring, struct fl_entry *entry, size_t size);

// Reserves, writes and commits an entry that is given in two parts.
uint64_t ring_append(enum fl_section_index ring, const struct fl_entry *entry, size_t size, const void *rest,
                     size_t rest_size);

// Returns the entry at `position`, or NULL if it has been overwritten.
struct fl_entry *ring_entry(enum fl_section_index ring, uint64_t position);

// Prefetches the memory for the ring's next entry. Unlike the other functions here, it may be called without the lock.
void ring_prefetch(enum fl_section_index ring);
