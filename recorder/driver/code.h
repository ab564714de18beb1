// Follows each kernel back to the fatbin or cubin that it was loaded from. With that, a launch can be explained even
// when the driver wrote no dump.
#pragma once
#include <stdint.h>

// Returns the offset of the fl_code that a library, module, kernel or function was loaded from, or 0 if it is unknown.
uint32_t code_of_handle(const void *handle);
