// These functions add an entry to the record's FL_DEFINITIONS section. The caller must hold the record's lock.
// Each returns the entry's offset, or 0 if the section is full. If an equal entry is already there, nothing is added
// and the offset is that entry's.
#pragma once
#include <stddef.h>

#include "../format.h"

// `entry` points to the start of the whole definition, which has `size` bytes. `entry->size` need not be set.
uint32_t define(const struct fl_entry *entry, size_t size);

// Like `define`, for a definition that is given in two parts: `entry`, followed by `rest`.
uint32_t define_in_parts(const struct fl_entry *entry, size_t size, const void *rest, size_t rest_size);

uint32_t define_text(const char *text, size_t length);
uint32_t define_string(const char *text);

// Puts a frame on top of a stack, or starts one if `caller` is 0.
uint32_t define_stack(uint32_t frame, uint32_t caller, uint16_t flags);

static inline uint32_t entry_size(size_t content) { return (uint32_t)(content + 7) & ~7U; }
