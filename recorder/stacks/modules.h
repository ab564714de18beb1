// Finds the executable or shared library that contains an address. The caller must not hold the record's lock.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// `module` is the offset of an fl_module, or 0 if the address is in no file. `address` is the run-time address minus
// the module's load bias.
struct place_in_module {
  uint32_t module;
  uint64_t address;
};

struct place_in_module module_place(uintptr_t address);

// Adds an fl_native_frame for a return address, and returns its offset.
uint32_t module_frame(uintptr_t address);

bool module_is_recorder(uintptr_t address);
