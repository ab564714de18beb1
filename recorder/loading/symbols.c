#include "symbols.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

// A sanitizer's runtime calls dlsym while it starts, when instrumented code cannot run yet.
__attribute__((no_sanitize("address", "thread", "undefined"))) dlsym_function *next_dlsym(void) {
  static dlsym_function *_Atomic next;
  if (!next) {
    dlsym_function *in_libc = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    // Another preloaded library may define dlsym too.
    next = in_libc(RTLD_NEXT, "dlsym");
  }
  return next;
}

void *symbol_in(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  void *symbol = handle ? next_dlsym()(handle, name) : NULL;
  if (handle && !symbol) dlclose(handle);
  // This clears the error, so that the program's next call to dlerror does not report the recorder's failed look-up.
  if (!symbol) dlerror();
  return symbol;
}

struct search {
  int skip;
  char path[PATH_MAX];
};

static int name_library(struct dl_phdr_info *library, size_t size, void *data) {
  struct search *search = data;
  if (!library->dlpi_name[0] || search->skip-- > 0) return 0;
  (void)snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
  return 1;
}

static int is_our_own(void *symbol) {
  Dl_info own, other;
  return dladdr((void *)is_our_own, &own) && dladdr(symbol, &other) && own.dli_fbase == other.dli_fbase;
}

void *symbol_anywhere(const char *library, const char *name) {
  void *symbol = next_dlsym()(RTLD_NEXT, name);
  if (!symbol) symbol = symbol_in(library, name);
  // Calling dlopen inside dl_iterate_phdr can deadlock with a dlopen in another thread. Each pass therefore only
  // fetches one library's path, and the library is searched afterwards.
  for (int index = 0; !symbol; index++) {
    struct search search = {.skip = index};
    if (!dl_iterate_phdr(name_library, &search)) break;
    symbol = symbol_in(search.path, name);
    if (symbol && is_our_own(symbol)) symbol = NULL;
  }
  return symbol;
}
