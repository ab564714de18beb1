// Reads Python's strings without the interpreter's help.
#pragma once
#include <stddef.h>

#include "python-layouts.h"

// A hash of the string's length and of its last characters, which is where the names of files differ.
uint64_t python_string_hash(const struct python_layout *layout, const void *string, uint64_t hash);

// Adds the string to FL_DEFINITIONS in UTF-8, and returns its offset. Returns 0 for an instance of a subclass of str,
// which has a different layout. The caller must hold the record's lock.
uint32_t python_string_define(const struct python_layout *layout, const void *string);
