// Returns the recorder's stand-ins to a program that looks up the driver's functions by name, as the CUDA runtime does.
// The program still chooses and loads the driver itself, so it sees no difference if it has no driver or does not use
// it.
#include <dlfcn.h>
#include <string.h>

#include "../record/record.h"
#include "hook.h"

// Each hook puts a pointer into the section fl_hooks. The linker defines these two symbols at its start and end.
extern struct hook *const first_hook[] __asm__("__start_fl_hooks") __attribute__((visibility("hidden")));
extern struct hook *const end_of_hooks[] __asm__("__stop_fl_hooks") __attribute__((visibility("hidden")));

static void *stand_in_for(struct hook *hook, enum route route, void *function) {
  void *known = NULL;
  if (atomic_compare_exchange_strong(&hook->real[route], &known, function) || known == function)
    return hook->stand_in[route];
  record_gap(FL_GAP_DRIVER_CALLS);
  return function;
}

// ---- dlsym

static struct hook *hook_named(const char *symbol) {
  for (struct hook *const *each = first_hook; each < end_of_hooks; each++)
    if (strcmp((*each)->symbol, symbol) == 0) return *each;
  return NULL;
}

// The recorder exports the hooked names, so a search of the whole program would find them even with no driver loaded.
static void *search_without_recorder(void *handle, const char *name, void *caller) {
  Dl_info own, found, calling;
  void *symbol = next_dlsym()(handle, name);
  if (!symbol || !dladdr(symbol, &found) || !dladdr((void *)hook_named, &own) || found.dli_fbase != own.dli_fbase)
    return symbol;
  if (handle == RTLD_DEFAULT && dladdr(caller, &calling)) {
    void *in_callers_libraries = symbol_in(calling.dli_fname, name);
    if (in_callers_libraries && in_callers_libraries != symbol) return in_callers_libraries;
  }
  return next_dlsym()(RTLD_NEXT, name);
}

static void *dlsym_of_hooked_name(void *handle, const char *name) {
  void *symbol = search_without_recorder(handle, name, __builtin_return_address(0));
  Dl_info found;
  if (!symbol || !dladdr(symbol, &found) || !strstr(found.dli_fname, "libcuda.so")) return symbol;
  // The result is not needed: the call keeps the driver from being unloaded, since the stand-in will go on calling it.
  symbol_in(found.dli_fname, name);
  return stand_in_for(hook_named(name), BY_DLSYM, symbol);
}

// A sanitizer's runtime calls dlsym while it starts, when instrumented code cannot run yet.
__attribute__((used, no_sanitize("address", "thread", "undefined"))) dlsym_function *choose_dlsym(void *handle,
                                                                                                  const char *name) {
  bool is_hooked = handle != RTLD_NEXT && name && name[0] == 'c' && name[1] == 'u' && hook_named(name);
  return is_hooked ? dlsym_of_hooked_name : next_dlsym();
}

// dlsym uses its return address to find the calling library, which decides what it searches. This wrapper must
// therefore reach the chosen function by a tail call. It is in assembly because C cannot guarantee a tail call.
__asm__(
    ".pushsection .text\n"
    ".globl dlsym\n"
    ".type dlsym, @function\n"
    "dlsym:\n"
    "  .cfi_startproc\n"
    "  endbr64\n"
    "  sub $24, %rsp\n"
    "  .cfi_adjust_cfa_offset 24\n"
    "  mov %rdi, (%rsp)\n"
    "  mov %rsi, 8(%rsp)\n"
    "  call choose_dlsym\n"
    "  mov (%rsp), %rdi\n"
    "  mov 8(%rsp), %rsi\n"
    "  add $24, %rsp\n"
    "  .cfi_adjust_cfa_offset -24\n"
    "  jmp *%rax\n"
    "  .cfi_endproc\n"
    ".size dlsym, . - dlsym\n"
    ".popsection\n");

// ---- cuGetProcAddress

enum { PER_THREAD_DEFAULT_STREAM = 2, FIRST_WITH_PER_THREAD_STREAMS = 7000 };

// This is the signature of cuGetProcAddress_v2. The original version lacks the last parameter and ignores its register,
// so both can be called through this type.
typedef CUresult get_proc_address(const char *name, void **function, int version, uint64_t flags, int *status);

// cuGetProcAddress resolves one name to functions with different signatures, depending on `version`. A hook is used
// only if the driver returns the same function for the version that the hook was written for. A signature from a later
// CUDA is therefore returned unhooked.
static void *hooked_form(get_proc_address *ask, const char *name, void *function, int version, uint64_t flags) {
  bool per_thread = flags & PER_THREAD_DEFAULT_STREAM, is_newer_than_a_hook = false;
  struct hook *fitting = NULL;
  for (struct hook *const *each = first_hook; each < end_of_hooks; each++) {
    struct hook *hook = *each;
    if (strcmp(hook->base_name, name) != 0 || hook->since > version || (hook->per_thread && !per_thread)) continue;
    is_newer_than_a_hook = true;
    int since = per_thread && hook->since < FIRST_WITH_PER_THREAD_STREAMS ? FIRST_WITH_PER_THREAD_STREAMS : hook->since;
    void *known_form = NULL;
    int status = 0;
    if (ask(name, &known_form, since, flags, &status) != CUDA_SUCCESS || known_form != function) continue;
    if (!fitting || hook->per_thread) fitting = hook;
  }
  if (fitting) return stand_in_for(fitting, BY_GET_PROC_ADDRESS, function);
  if (is_newer_than_a_hook) record_gap(FL_GAP_DRIVER_CALLS);
  return function;
}

SETUP_HOOK(cuGetProcAddress, "cuGetProcAddress", 11030,
           (const char *name, void **function, int version, uint64_t flags), (name, function, version, flags)) {
  CUresult result = real(name, function, version, flags);
  if (result == CUDA_SUCCESS && *function) *function = hooked_form((void *)real, name, *function, version, flags);
  return result;
}

SETUP_HOOK(cuGetProcAddress_v2, "cuGetProcAddress", 12000,
           (const char *name, void **function, int version, uint64_t flags, int *status),
           (name, function, version, flags, status)) {
  CUresult result = real(name, function, version, flags, status);
  if (result == CUDA_SUCCESS && *function) *function = hooked_form(real, name, *function, version, flags);
  return result;
}
