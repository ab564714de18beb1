// Reads the calling thread's Python stack. The stack cannot change while its thread is in C, so the GIL is not needed.
#pragma once
#include <stdint.h>

// Must be called before the other functions here.
void python_find_interpreter(void);

// Returns 312 for Python 3.12, or 0 in a process without Python.
uint32_t python_version(void);

// Returns the offset of the stack's fl_stack, or 0 if the thread runs no Python code. The caller must not hold the
// record's lock.
uint32_t python_stack(void);
