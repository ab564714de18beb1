// Unwinding takes longer than a kernel launch, so each distinct stack is unwound only once, which shows the stack slots
// that hold its return addresses. Later calls read just those slots. The return addresses read so far are looked up in
// a table, which gives either the next slot to read or the finished stack.
#include "native-stack.h"

#include <dlfcn.h>
#include <unwind.h>

#include "../loading/symbols.h"
#include "../record/definitions.h"
#include "../record/map.h"
#include "../record/record.h"
#include "modules.h"

enum { MOST_FRAMES = 64 };

// The key is a hash of the stack pointer and the return addresses read so far. The value is the address of the next
// stack slot to read, or IS_STACK combined with the offset of the finished fl_stack.
static struct map next_steps;
#define IS_STACK (1ULL << 63)

static _Unwind_Reason_Code (*_Atomic unwind)(_Unwind_Trace_Fn each, void *data);
static _Unwind_Ptr (*_Atomic return_address_of)(struct _Unwind_Context *frame);
static _Unwind_Word (*_Atomic stack_pointer_of)(struct _Unwind_Context *frame);

// libgcc_s is loaded on first use. Linking to it would load the system's copy ahead of a newer one that the program
// ships.
static bool load_unwinder(void) {
  static _Atomic bool is_missing;
  if (unwind || is_missing) return !is_missing;
  void *library = dlopen("libgcc_s.so.1", RTLD_LAZY);
  if (!library) {
    dlerror();
    is_missing = true;
    return false;
  }
  return_address_of = next_dlsym()(library, "_Unwind_GetIP");
  stack_pointer_of = next_dlsym()(library, "_Unwind_GetCFA");
  unwind = next_dlsym()(library, "_Unwind_Backtrace");
  return true;
}

struct trace {
  uintptr_t start;
  int count;
  uintptr_t addresses[MOST_FRAMES];
  const uintptr_t *places[MOST_FRAMES];
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *data) {
  struct trace *trace = data;
  uintptr_t address = atomic_load(&return_address_of)(frame);
  // A call pushes its return address just below the caller's stack pointer.
  const uintptr_t *place = (const uintptr_t *)atomic_load(&stack_pointer_of)(frame) - 1;
  if (!address || trace->count == MOST_FRAMES) return _URC_END_OF_STACK;
  if (trace->count == 0 && (uintptr_t)place < trace->start) return _URC_NO_REASON;
  trace->addresses[trace->count] = address;
  trace->places[trace->count++] = place;
  return _URC_NO_REASON;
}

// This reads other functions' stack frames on purpose, which the sanitizers would report.
__attribute__((no_sanitize("address", "thread"))) static uintptr_t address_at(const uintptr_t *place) { return *place; }

static void remember(const struct trace *trace, uint32_t stack) {
  // A stack is not cached if a return address is not in the expected slot, as in a signal frame or the first frame of a
  // coroutine.
  for (int index = 0; index < trace->count; index++)
    if (address_at(trace->places[index]) != trace->addresses[index]) return;
  uint64_t hash = hash_mix(0, trace->start);
  record_lock();
  for (int index = 0; index < trace->count; index++) {
    map_set(&next_steps, hash, (uintptr_t)trace->places[index]);
    hash = hash_mix(hash, trace->addresses[index]);
  }
  map_set(&next_steps, hash, IS_STACK | stack);
  record_unlock();
}

__attribute__((noinline)) static uint32_t unwind_and_define(uintptr_t start) {
  if (!load_unwinder()) return 0;
  struct trace trace = {.start = start};
  atomic_load (&unwind)(add_frame, &trace);
  int innermost = 0;
  while (innermost < trace.count && module_is_recorder(trace.addresses[innermost])) innermost++;
  uint32_t stack = 0;
  uint16_t flags = trace.count == MOST_FRAMES ? FL_TRUNCATED : 0;
  for (int index = trace.count; index-- > innermost; flags = 0) {
    uint32_t frame = module_frame(trace.addresses[index]);
    record_lock();
    stack = define_stack(frame, stack, flags);
    record_unlock();
    if (!stack) break;
  }
  remember(&trace, stack);
  return stack;
}

__attribute__((noinline)) uint32_t native_stack(void) {
  uintptr_t start = (uintptr_t)__builtin_frame_address(0);
  uint64_t hash = hash_mix(0, start);
  for (uint64_t step; (step = map_get(&next_steps, hash));) {
    if (step & IS_STACK) return (uint32_t)step;
    hash = hash_mix(hash, address_at((const uintptr_t *)step));
  }
  uint32_t stack = unwind_and_define(start);
  // This prevents a tail call, which would pop the frame that `start` points to.
  __asm__ volatile("");
  return stack;
}
