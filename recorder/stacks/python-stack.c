#include "python-stack.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../loading/symbols.h"
#include "../record/definitions.h"
#include "../record/map.h"
#include "../record/record.h"
#include "python-strings.h"

enum { MOST_FRAMES = 4096, CHECKED_STACKS = 8, REMEMBERED_FRAMES = 32 };

static const void *(*_Atomic this_thread_state)(void);
static int (*_Atomic is_finalizing)(void);
static int (*_Atomic line_at_offset)(const void *code, int offset);
static const void *_Atomic code_type, *_Atomic string_type;
static _Atomic uint32_t version, stacks_checked;
// This is NULL unless the process has a Python whose stacks the recorder can read.
static const struct python_layout *_Atomic known_layout;

static struct map stacks_by_hash, frames_by_hash;

static void *find(const char *name) {
  void *symbol = next_dlsym()(RTLD_DEFAULT, name);
  if (!symbol) dlerror();
  return symbol;
}

void python_find_interpreter(void) {
  const char *(*describe)(void) = find("Py_GetVersion");
  if (!describe) return;
  // Py_GetVersion writes to a static buffer, so the lock keeps two threads from calling it at once.
  record_lock();
  char *rest;
  uint32_t major = (uint32_t)strtoul(describe(), &rest, 10), minor = (uint32_t)strtoul(rest + 1, &rest, 10);
  bool is_free_threaded = strstr(rest, "free-threading");
  record_unlock();
  version = major * 100 + minor;
  this_thread_state = find("PyGILState_GetThisThreadState");
  is_finalizing = find(version >= 313 ? "Py_IsFinalizing" : "_Py_IsFinalizing");
  line_at_offset = find("PyCode_Addr2Line");
  code_type = find("PyCode_Type");
  string_type = find("PyUnicode_Type");
  bool has_all = this_thread_state && is_finalizing && line_at_offset && code_type && string_type && !is_free_threaded;
  for (size_t index = 0; has_all && index < sizeof PYTHON_LAYOUTS / sizeof *PYTHON_LAYOUTS; index++)
    if (PYTHON_LAYOUTS[index].version == version) known_layout = &PYTHON_LAYOUTS[index];
  if (!known_layout) record_gap(FL_GAP_PYTHON);
}

uint32_t python_version(void) { return version; }

// ---- Frames

// Returns a frame's code object, or NULL for an internal frame of the interpreter.
static inline const void *code_of(const struct python_layout *layout, const void *frame) {
  if (layout->owner != ABSENT && FIELD(int8_t, frame, layout->owner) >= FIRST_INTERNAL_OWNER) return NULL;
  return (const void *)(FIELD(uintptr_t, frame, layout->code) & ~(uintptr_t)CODE_TAG);
}

static inline int offset_in_code(const struct python_layout *layout, const void *frame, const void *code) {
  if (layout->bytecode == ABSENT) return FIELD(int32_t, frame, layout->instruction) * layout->index_unit;
  return (int)(FIELD(intptr_t, frame, layout->instruction) - (intptr_t)code - layout->bytecode);
}

// Identifies a code object by a hash of its contents. Its address is not enough, because the code of a notebook's next
// cell often reuses the address of the previous cell's.
static uint64_t identity_by_content(const struct python_layout *layout, const void *code) {
  enum { HASHED_BYTES = 16 };
  const void *lines = FIELD(void *, code, layout->line_table);
  size_t size = FIELD(size_t, lines, OBJECT_LENGTH);
  uint64_t hash =
      hash_mix(FIELD(uintptr_t, code, layout->name), size << 32 | FIELD(uint32_t, code, layout->first_line));
  hash = hash_bytes(hash, (const char *)lines + BYTES_CONTENT, size < HASHED_BYTES ? size : HASHED_BYTES);
  return python_string_hash(layout, FIELD(void *, code, layout->filename), hash);
}

static inline uint64_t hash_of_frame(const struct python_layout *layout, const void *frame, const void *code) {
  uint64_t identity = layout->serial_number == ABSENT ? identity_by_content(layout, code)
                                                      : (uint64_t)FIELD(uint32_t, code, layout->serial_number) << 32;
  return hash_mix((uintptr_t)code, identity ^ (uint32_t)offset_in_code(layout, frame, code));
}

static uint32_t define_frame(const struct python_layout *layout, const void *frame) {
  const void *code = code_of(layout, frame);
  uint64_t hash = hash_of_frame(layout, frame, code);
  uint32_t known = (uint32_t)map_get(&frames_by_hash, hash);
  if (known) return known;
  int line = atomic_load(&line_at_offset)(code, offset_in_code(layout, frame, code));
  struct fl_python_frame described = {
      .entry.kind = FL_PYTHON_FRAME,
      .file = python_string_define(layout, FIELD(void *, code, layout->filename)),
      .function = python_string_define(layout, FIELD(void *, code, layout->name)),
      .line = line > 0 ? (uint32_t)line : 0,
  };
  known = define(&described.entry, sizeof described);
  map_set(&frames_by_hash, hash, known);
  return known;
}

// Whether a frame belongs in the recorded stack. Since 3.13, __init__ is called through an internal frame whose code
// object has no real file name or line number.
static bool is_shown(const struct python_layout *layout, const void *frame) {
  const void *code = code_of(layout, frame);
  return code && (FIELD(int32_t, code, layout->first_line) != 0 ||
                  FIELD(void *, code, layout->filename) != FIELD(void *, code, layout->name));
}

static size_t count_frames(const struct python_layout *layout, const void *frame) {
  size_t count = 0;
  for (; frame && count < MOST_FRAMES; frame = FIELD(void *, frame, layout->previous))
    count += code_of(layout, frame) != NULL;
  return count;
}

__attribute__((noinline)) static uint32_t define_frames(const struct python_layout *layout, const void *frame,
                                                        uint64_t hash) {
  size_t count = count_frames(layout, frame);
  const void **frames = count ? malloc(count * sizeof *frames) : NULL;
  if (!frames) return 0;
  size_t found = 0;
  for (; frame && found < count; frame = FIELD(void *, frame, layout->previous))
    if (is_shown(layout, frame)) frames[found++] = frame;
  uint32_t stack = 0;
  record_lock();
  for (uint16_t flags = count == MOST_FRAMES ? FL_TRUNCATED : 0; found--; flags = 0)
    if (!(stack = define_stack(define_frame(layout, frames[found]), stack, flags))) break;
  map_set(&stacks_by_hash, hash, stack);
  record_unlock();
  free(frames);
  return stack;
}

// ---- Checking the layout
// A build of Python may differ from its version's layout, so the first stacks are read without trusting any pointer.

// Tests whether memory is readable by writing it to a pipe. For a bad pointer, write() returns an error, whereas
// dereferencing the pointer would crash the program.
static bool can_read(const int pipe_ends[2], const void *object, int offset) {
  char copy[sizeof(void *)];
  return object && write(pipe_ends[1], (const char *)object + offset, sizeof copy) == sizeof copy &&
         read(pipe_ends[0], copy, sizeof copy) == sizeof copy;
}

static bool has_type(const int pipe_ends[2], const void *object, const void *type) {
  return can_read(pipe_ends, object, OBJECT_TYPE) && FIELD(void *, object, OBJECT_TYPE) == type;
}

static bool frames_fit(const int pipe_ends[2], const struct python_layout *layout, const void *frame) {
  enum { MOST_BYTECODE = 1 << 26 };
  if (layout->in_cframe != ABSENT) {
    if (!can_read(pipe_ends, frame, layout->in_cframe)) return false;
    frame = FIELD(void *, frame, layout->in_cframe);
  }
  for (int depth = 0; frame && depth < MOST_FRAMES; depth++, frame = FIELD(void *, frame, layout->previous)) {
    if (!can_read(pipe_ends, frame, 0) || !can_read(pipe_ends, frame, layout->instruction)) return false;
    const void *code = code_of(layout, frame);
    if (!code) continue;
    if (!has_type(pipe_ends, code, code_type) || !has_type(pipe_ends, FIELD(void *, code, layout->name), string_type) ||
        !has_type(pipe_ends, FIELD(void *, code, layout->filename), string_type))
      return false;
    int offset = offset_in_code(layout, frame, code);
    if (offset < -2 || offset > MOST_BYTECODE) return false;
  }
  return true;
}

__attribute__((noinline)) static bool check_layout(const struct python_layout *layout, const void *start) {
  int pipe_ends[2];
  if (pipe2(pipe_ends, O_CLOEXEC) != 0) return false;
  bool fits = frames_fit(pipe_ends, layout, start);
  close(pipe_ends[0]);
  close(pipe_ends[1]);
  if (!fits) {
    known_layout = NULL;
    record_gap(FL_GAP_PYTHON);
  }
  return fits;
}

// ---- Recognising a stack. This runs for nearly every event, and is the largest part of the recorder's cost.

// Python's frames form a linked list, so walking it takes one cache miss after another. Most frames are at the same
// addresses as in this thread's previous walk, so those addresses are kept and prefetched together. They are never
// dereferenced, since the frames may have been freed.
static _Thread_local struct {
  unsigned count;
  const char *places[REMEMBERED_FRAMES];
} last_walk;

// This uses inline assembly because GCC deletes a loop that has nothing in it but __builtin_prefetch.
static void prefetch_frames(void) {
  unsigned count = last_walk.count;
  for (unsigned index = 0; index < count; index++) __asm__ volatile("prefetcht0 (%0)" : : "r"(last_walk.places[index]));
}

// Adds a frame to a stack's hash, more cheaply than hash_mix would.
static inline uint64_t hash_step(uint64_t hash, uint64_t frame) {
  hash = (hash ^ frame) * 0x9e3779b97f4a7c15ULL;
  return hash << 29 | hash >> 35;
}

__attribute__((noinline)) static uint64_t hash_by_content(const struct python_layout *layout, const void *frame) {
  uint64_t hash = 0;
  for (int depth = 0; frame && depth < MOST_FRAMES; depth++, frame = FIELD(void *, frame, layout->previous))
    hash = hash_step(hash, hash_of_frame(layout, frame, code_of(layout, frame)));
  return hash;
}

// Since Python 3.12, a frame is identified by its instruction pointer and the serial number of its code object. The
// interpreter also puts internal frames on the stack, which have no usable code object and make up at most half of it.
// Skipping those would need a branch that is often mispredicted, so they are hashed too, with BLANK_CODE as their code.
static uint64_t hash_by_serial_numbers(const struct python_layout *layout, const void *frame) {
  static const uint32_t BLANK_CODE[32];
  uint64_t hash = 0;
  unsigned depth = 0;
  for (; frame && depth <= 2 * MOST_FRAMES; depth++, frame = FIELD(void *, frame, layout->previous)) {
    last_walk.places[depth % REMEMBERED_FRAMES] = (const char *)frame + layout->previous;
    uintptr_t code = FIELD(uintptr_t, frame, layout->code) & ~(uintptr_t)CODE_TAG;
    uintptr_t if_internal = -(uintptr_t)(FIELD(int8_t, frame, layout->owner) >= FIRST_INTERNAL_OWNER);
    code ^= (code ^ (uintptr_t)BLANK_CODE) & if_internal;
    uint64_t serial_number = FIELD(uint32_t, code, layout->serial_number);
    hash = hash_step(hash, FIELD(uintptr_t, frame, layout->instruction) + serial_number * 0xa0761d6478bd642fULL);
  }
  last_walk.count = depth < REMEMBERED_FRAMES ? depth : REMEMBERED_FRAMES;
  return hash;
}

uint32_t python_stack(void) {
  const struct python_layout *layout = known_layout;
  if (!layout) return 0;
  prefetch_frames();
  // While Python shuts down, it frees the frames of threads that are still running.
  const void *thread = atomic_load(&is_finalizing)() ? NULL : atomic_load(&this_thread_state)();
  const void *innermost = thread ? FIELD(void *, thread, layout->thread_frame) : NULL;
  bool is_on_trial = stacks_checked < CHECKED_STACKS;
  if (!innermost || (is_on_trial && !check_layout(layout, innermost))) return 0;
  if (layout->in_cframe != ABSENT) innermost = FIELD(void *, innermost, layout->in_cframe);
  if (!innermost) return 0;
  if (is_on_trial && count_frames(layout, innermost)) stacks_checked++;

  uint64_t hash =
      layout->serial_number == ABSENT ? hash_by_content(layout, innermost) : hash_by_serial_numbers(layout, innermost);
  uint32_t known = (uint32_t)map_get(&stacks_by_hash, hash);
  return known ? known : define_frames(layout, innermost, hash);
}
