// Sets the driver's dump flags, so that a core dump includes global memory only while little of it is in use.
#pragma once
#include "../format.h"

// Adds a buffer to the total of memory in use if `sign` is 1, and subtracts it if `sign` is -1.
void dump_memory_count(const struct fl_buffer *buffer, int sign);

// Must be called when the record opens, and whenever the memory in use has changed. The caller must not hold the
// record's lock.
void dump_memory_update(void);
