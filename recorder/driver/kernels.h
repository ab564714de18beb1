// Caches each kernel's name and parameter layout, keyed by its handle. The caller must not hold the record's lock.
#pragma once
#include "../format.h"
#include "driver.h"

// The offsets of a kernel's fl_kernel and fl_code in FL_DEFINITIONS. Either is 0 if it is unknown.
struct known_kernel {
  uint32_t kernel, code;
};

struct known_kernel kernel_of(CUfunction handle);

// Must be called when code is unloaded, because the driver may then reuse a handle for another kernel.
void kernel_forget_handles(void);
