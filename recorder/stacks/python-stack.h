// Reads the calling thread's Python stack. The stack cannot change while its thread is in C, so the GIL is not needed.
#pragma once
#include <stdint.h>

// Must come before the others.
void python_find_interpreter(void);

// As 312 for 3.12, or 0.
uint32_t python_version(void);

// The offset of its definition, or 0 if the thread runs no Python code. The record must not be locked.
uint32_t python_stack(void);
