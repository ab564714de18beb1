#include "dump-memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../loading/hook.h"
#include "../record/record.h"

// This is the environment entry that `faultline capture` sets. Any other value was chosen by the user, perhaps in a
// script or in the program itself, and is left alone.
#define DEFAULT_SETTING \
  "CUDA_COREDUMP_GENERATION_FLAGS=skip_nonrelocated_elf_images,skip_global_memory,skip_constbank_memory"

enum {
  SKIP_NONRELOCATED_ELF_IMAGES = 1 << 0,
  SKIP_GLOBAL_MEMORY = 1 << 1,
  SKIP_CONSTBANK_MEMORY = 1 << 5,
  WITH_MEMORY = SKIP_NONRELOCATED_ELF_IMAGES,
  WITHOUT_MEMORY = WITH_MEMORY | SKIP_GLOBAL_MEMORY | SKIP_CONSTBANK_MEMORY,
};

// A dump keeps global memory while at most this many bytes are in use. It is 0 unless the recorder controls the dump
// flags.
static _Atomic uint64_t most_bytes;
static _Atomic uint64_t bytes_in_use;
static _Atomic int breaking_buffers;
static _Atomic bool keeps_memory, is_being_changed;

static char **find_default_setting(void) {
  for (char **variable = environ; variable && *variable; variable++)
    if (strcmp(*variable, DEFAULT_SETTING) == 0) return variable;
  return NULL;
}

// DEFAULT_SETTING asks for a dump without memory, which is right for a process that the recorder is not loaded into.
// But a driver that sees the variable refuses later changes to the flags, so the variable is hidden during cuInit. It
// is hidden by swapping one pointer, which, unlike unsetenv, is safe while other threads read the environment.
SETUP_HOOK(cuInit, "cuInit", 2000, (unsigned flags), (flags)) {
  static _Atomic bool has_been_called;
  static char placeholder[] = "FAULTLINE_CHOOSES_DUMP_FLAGS=1";
  const char *limit = getenv("FAULTLINE_DUMP_MEMORY_BYTES");
  if (!limit || atomic_exchange(&has_been_called, true)) return real(flags);
  char **variable = find_default_setting();
  if (!variable) return real(flags);
  driver_find_queries();
  // This call only tests whether the driver lets the flags be set. cuInit resets them, so they are set again below.
  if (!driver_set_dump_flags(WITHOUT_MEMORY)) {
    record_gap(FL_GAP_DUMP_MEMORY);
    return real(flags);
  }
  char *setting = *variable;
  *variable = placeholder;
  CUresult result = real(flags);
  for (variable = environ; *variable; variable++)
    if (*variable == placeholder) *variable = setting;
  if (result == CUDA_SUCCESS && driver_set_dump_flags(WITHOUT_MEMORY)) most_bytes = strtoull(limit, NULL, 10);
  return result;
}

// Driver 580 abandons a dump at the end of a buffer that is not a whole number of pages, unless the buffer is so small
// that the driver has suballocated it from a larger block.
static bool would_break_dump(const struct fl_buffer *buffer) {
  enum { PAGE = 4096, LARGEST_CUT_FROM_BLOCK = 1 << 20 };
  return buffer->size > LARGEST_CUT_FROM_BLOCK && buffer->size % PAGE != 0;
}

void dump_memory_count(const struct fl_buffer *buffer, int sign) {
  if (buffer->kind == FL_TENSOR) return;
  bytes_in_use += buffer->size * (uint64_t)sign;
  if (would_break_dump(buffer)) breaking_buffers += sign;
}

static bool should_keep_memory(void) { return bytes_in_use <= most_bytes && breaking_buffers == 0; }

void dump_memory_update(void) {
  // If another thread is changing the flags, this one leaves the work to it, since that thread checks again afterwards.
  while (most_bytes && should_keep_memory() != keeps_memory && !atomic_exchange(&is_being_changed, true)) {
    bool wanted = should_keep_memory();
    if (!driver_set_dump_flags(wanted ? WITH_MEMORY : WITHOUT_MEMORY)) record_gap(FL_GAP_DUMP_MEMORY);
    keeps_memory = wanted;
    is_being_changed = false;
  }
}
