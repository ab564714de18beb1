// Records PyTorch's tensors. The driver does not see them, because PyTorch suballocates them from a few large
// allocations.
#pragma once

// If PyTorch's CUDA allocator is loaded, this sets FL_GAP_TENSORS, which is cleared when the first tensor is reported.
void tensors_expect_reports(void);
