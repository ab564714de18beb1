// Ties work in PyTorch's backward pass to the line of the forward pass that caused it.
#pragma once
#include <stdint.h>

#define TORCH_LIBRARY "libtorch_cpu.so"

// Returns the offset of an fl_backward for the autograd node that this thread is evaluating, or 0. The caller must not
// hold the record's lock.
uint32_t autograd_backward(void);
