// Reads the calling thread's native stack, from the recorder's caller outwards.
#pragma once
#include <stdint.h>

// Returns the offset of the stack's fl_stack, or 0. The caller must not hold the record's lock.
uint32_t native_stack(void);
