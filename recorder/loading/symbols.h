// Finds functions in the libraries that the program has loaded. The caller must not hold the record's lock. These
// functions take the dynamic loader's lock, and a thread that holds that lock may be running a constructor that
// launches a kernel, which would deadlock.
#pragma once
#include <stdatomic.h>

typedef void *dlsym_function(void *handle, const char *name);

// The dlsym that the program would call without the recorder.
dlsym_function *next_dlsym(void);

// Searches a library and its dependencies, if it is already loaded. If the symbol is found, the library is never
// unloaded.
void *symbol_in(const char *library, const char *name);

// Finds a symbol's definition outside the recorder, even in a library that was loaded with RTLD_LOCAL, or returns NULL.
// `library` is where the symbol is expected to be.
void *symbol_anywhere(const char *library, const char *name);

// Returns the original function that the recorder's export of the same name shadows, and caches it in `found`.
static inline void *hidden_definition(void *_Atomic *found, const char *library, const char *name) {
  void *function = atomic_load_explicit(found, memory_order_acquire);
  if (!function) *found = function = symbol_anywhere(library, name);
  return function;
}
