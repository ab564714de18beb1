// Links PyTorch's backward pass to the forward pass. Each autograd node gets a sequence number when the forward pass
// creates it. The recorder intercepts the function that gives out those numbers, and saves the Python stack for each.
// In the backward pass, it reads the current node's number and looks up that stack.
#include "autograd.h"

#include <string.h>

#include "../loading/symbols.h"
#include "../record/definitions.h"
#include "../record/map.h"
#include "../record/record.h"
#include "../stacks/python-stack.h"

// at::sequence_number::get_and_increment()
#define NEXT_NUMBER "_ZN2at15sequence_number17get_and_incrementEv"

// What get_current_node returns: a std::shared_ptr, or in later versions a c10::intrusive_ptr, which is one word long.
struct reference {
  uint64_t *node;
  uint32_t *control;
};

// INTRUSIVE and SHARED are the offset of a node's sequence number, in 64-bit words, for each kind of smart pointer. The
// id of the thread that created the node comes three words later.
enum layout { NOT_LOOKED_AT, INTRUSIVE = 2, SHARED = 3, UNKNOWN };
enum { THREAD_AFTER_NUMBER = 3, REMEMBERED_NODES = 1 << 18 };

static _Atomic enum layout layout;
static _Atomic bool is_count_checked;
static void (*_Atomic get_current_node)(struct reference *result);
static uint64_t (*_Atomic current_thread_id)(void);

// A direct-mapped cache: each entry has the upper 32 bits of a node's key, and the offset of its forward stack in the
// lower 32. A later node may evict an earlier one.
static _Atomic uint64_t forward_stacks[REMEMBERED_NODES];

static uint64_t key_of(uint64_t thread, uint64_t number) { return hash_mix(0, thread) + number * 0x100000001ULL; }

// Whether a class derives from c10::intrusive_ptr_target, judging by its C++ type_info. A type_info starts with a
// vtable pointer and the name. For a class with a single non-virtual base, a pointer to the base's type_info comes
// next.
static bool is_intrusive(void *const *description) {
  const char *kind = symbol_in(TORCH_LIBRARY, "_ZTVN10__cxxabiv120__si_class_type_infoE");
  return description && kind && description[0] == kind + 2 * sizeof(void *) &&
         strcmp(((const char *const *)description[2])[1], "N3c1020intrusive_ptr_targetE") == 0;
}

static void look_at_torch(void) {
  get_current_node = symbol_in(TORCH_LIBRARY, "_ZN5torch8autograd16get_current_nodeEv");
  current_thread_id = symbol_in(TORCH_LIBRARY, "_ZN2at14RecordFunction15currentThreadIdEv");
  bool has_functions = get_current_node && current_thread_id;
  if (has_functions && is_intrusive(symbol_in(TORCH_LIBRARY, "_ZTIN5torch8autograd4NodeE")))
    layout = INTRUSIVE;
  else if (has_functions && symbol_in(TORCH_LIBRARY, "_ZN5torch8autograd10deleteNodeEPNS0_4NodeE"))
    layout = SHARED;
  else
    layout = UNKNOWN;
  if (layout == UNKNOWN) record_gap(FL_GAP_BACKWARD);
  // This touches every page of the table now. The first access to a page is slow, above all in a virtual machine, and
  // each training step would otherwise reach a new page.
  for (size_t index = 0; index < REMEMBERED_NODES; index += 4096 / sizeof *forward_stacks)
    atomic_store(&forward_stacks[index], 0);
}

EXPORTED uint64_t next_number(void) __asm__(NEXT_NUMBER);
uint64_t next_number(void) {
  static void *_Atomic found;
  __typeof__(next_number) *real = hidden_definition(&found, TORCH_LIBRARY, NEXT_NUMBER);
  uint64_t number = real();
  if (!record_is_open()) return number;
  if (layout == NOT_LOOKED_AT) look_at_torch();
  if (layout == UNKNOWN) return number;
  uint64_t key = key_of(atomic_load(&current_thread_id)(), number);
  atomic_store_explicit(&forward_stacks[key % REMEMBERED_NODES], key >> 32 << 32 | python_stack(),
                        memory_order_relaxed);
  return number;
}

static uint32_t *count_of(struct reference reference, enum layout kind) {
  return kind == SHARED ? reference.control + 2 : (uint32_t *)(reference.node + 1);
}

// Checks that count_of really points to the node's reference count: taking another reference must raise it by one. The
// recorder does not change the count until this check has passed.
static bool check_count(struct reference reference, enum layout kind) {
  if ((kind == SHARED) != (reference.control != NULL)) return false;
  uint32_t *count = count_of(reference, kind), before = __atomic_load_n(count, __ATOMIC_RELAXED);
  struct reference further = {0};
  atomic_load (&get_current_node)(&further);
  if (__atomic_load_n(count, __ATOMIC_RELAXED) != before + 1) return false;
  __atomic_fetch_sub(count, 1, __ATOMIC_ACQ_REL);
  is_count_checked = true;
  return true;
}

static uint32_t define_node(const uint64_t *node, uint64_t key) {
  static struct map nodes_by_hash;
  uint64_t remembered = atomic_load_explicit(&forward_stacks[key % REMEMBERED_NODES], memory_order_relaxed);
  uint32_t stack = remembered >> 32 == key >> 32 ? (uint32_t)remembered : 0;
  uint64_t hash = hash_mix(hash_mix(0, node[0]), stack);
  uint32_t definition = (uint32_t)map_get(&nodes_by_hash, hash);
  if (definition) return definition;
  // In the C++ ABI, the pointer to a class's type_info is the word just before its table of virtual functions.
  const char *const *description = ((const char *const *const *)node[0])[-1];
  record_lock();
  struct fl_backward backward = {{.kind = FL_BACKWARD}, description ? define_string(description[1]) : 0, stack};
  definition = define(&backward.entry, sizeof backward);
  map_set(&nodes_by_hash, hash, definition);
  record_unlock();
  return definition;
}

uint32_t autograd_backward(void) {
  enum layout kind = layout;
  if (kind != SHARED && kind != INTRUSIVE) return 0;
  struct reference current = {0};
  atomic_load (&get_current_node)(&current);
  if (!current.node) return 0;
  if (!is_count_checked && !check_count(current, kind)) {
    layout = UNKNOWN;
    record_gap(FL_GAP_BACKWARD);
    return 0;
  }
  // This drops the reference that get_current_node took. PyTorch's autograd engine holds its own references while it
  // evaluates the node, so this is never the last one.
  __atomic_fetch_sub(count_of(current, kind), 1, __ATOMIC_ACQ_REL);
  return define_node(current.node, key_of(current.node[kind + THREAD_AFTER_NUMBER], current.node[kind]));
}
