#include "code.h"

#include <elf.h>
#include <string.h>

#include "../loading/hook.h"
#include "../record/definitions.h"
#include "../record/map.h"
#include "../record/record.h"
#include "../stacks/modules.h"

enum { LARGEST_COPY = 1 << 20, ALL_COPIES = 8 << 20 };

// Maps the handle of a library, module, kernel or function to the offset of its fl_code.
static struct map code_by_handle;

uint32_t code_of_handle(const void *handle) { return (uint32_t)map_get(&code_by_handle, (uintptr_t)handle); }

static void set_code(const void *handle, uint32_t code) {
  record_lock();
  map_set(&code_by_handle, (uintptr_t)handle, code);
  record_unlock();
}

// Reads an integer from a fatbin or cubin. It uses memcpy because the image need not be aligned.
static uint64_t number_at(const char *image, size_t offset, size_t size) {
  uint64_t number = 0;
  memcpy(&number, image + offset, size);
  return number;
}

// Code that nvcc generates passes a small wrapper struct that points to the fatbin. Any other image is returned as it
// is.
static const char *unwrapped(const char *image) {
  enum { WRAPPER_MAGIC = 0x466243b1, POINTER = 8 };
  return number_at(image, 0, 4) == WRAPPER_MAGIC ? (const char *)number_at(image, POINTER, 8) : image;
}

// Returns 0 for anything but a fatbin or a cubin, such as PTX text.
static uint64_t size_of_image(const char *image) {
  const uint32_t FATBIN_MAGIC = 0xba55ed50;
  if (number_at(image, 0, 4) == FATBIN_MAGIC) return number_at(image, 6, 2) + number_at(image, 8, 8);
  if (memcmp(image, ELFMAG, SELFMAG) != 0) return 0;
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  uint64_t sections_end = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
  uint64_t segments_end = header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize;
  return sections_end > segments_end ? sections_end : segments_end;
}

static uint32_t define_code(const char *image) {
  static uint64_t copied;
  uint64_t size = image ? size_of_image(image) : 0;
  if (!size) return 0;
  struct place_in_module place = module_place((uintptr_t)image);
  struct fl_code code = {.entry.kind = FL_CODE, .module = place.module};
  uint32_t definition = 0;
  record_lock();
  if (place.module) {
    code.address = place.address;
    definition = define(&code.entry, sizeof code);
  } else if (size <= LARGEST_COPY && copied + size <= ALL_COPIES) {
    code.size = (uint32_t)size;
    copied += size;
    definition = define_in_parts(&code.entry, sizeof code, image, size);
  }
  record_unlock();
  return definition;
}

#define LOAD_HOOK(name, since, parameters, arguments)                             \
  HOOK(name, #name, since, parameters, arguments) {                               \
    CUresult result = real arguments;                                             \
    if (result == CUDA_SUCCESS) set_code(*loaded, define_code(unwrapped(image))); \
    return result;                                                                \
  }

LOAD_HOOK(cuModuleLoadData, 2000, (void **loaded, const char *image), (loaded, image))
LOAD_HOOK(cuModuleLoadFatBinary, 2000, (void **loaded, const char *image), (loaded, image))
LOAD_HOOK(cuModuleLoadDataEx, 2010, (void **loaded, const char *image, unsigned count, void *options, void *values),
          (loaded, image, count, options, values))
LOAD_HOOK(cuLibraryLoadData, 12000,
          (void **loaded, const char *image, void *jit_options, void *jit_values, unsigned jit_count, void *options,
           void *values, unsigned count),
          (loaded, image, jit_options, jit_values, jit_count, options, values, count))

// Hooks a call that derives the handle `part` from the handle `whole`, such as a function from its module. Both handles
// then map to the same fl_code.
#define PART_HOOK(name, since, parameters, arguments)                   \
  HOOK(name, #name, since, parameters, arguments) {                     \
    CUresult result = real arguments;                                   \
    if (result == CUDA_SUCCESS) set_code(*part, code_of_handle(whole)); \
    return result;                                                      \
  }

PART_HOOK(cuModuleGetFunction, 2000, (void **part, void *whole, const char *name), (part, whole, name))
PART_HOOK(cuLibraryGetKernel, 12000, (void **part, void *whole, const char *name), (part, whole, name))
PART_HOOK(cuLibraryGetModule, 12000, (void **part, void *whole), (part, whole))
PART_HOOK(cuKernelGetFunction, 12000, (void **part, void *whole), (part, whole))

// A module that is loaded from a file is not recorded. The driver may give it the handle of an unloaded module that was
// recorded, so that handle's entry is cleared.
HOOK(cuModuleLoad, "cuModuleLoad", 2000, (void **loaded, const char *path), (loaded, path)) {
  CUresult result = real(loaded, path);
  if (result == CUDA_SUCCESS) set_code(*loaded, 0);
  return result;
}

HOOK(cuLibraryLoadFromFile, "cuLibraryLoadFromFile", 12000,
     (void **loaded, const char *path, void *jit_options, void *jit_values, unsigned jit_count, void *options,
      void *values, unsigned count),
     (loaded, path, jit_options, jit_values, jit_count, options, values, count)) {
  CUresult result = real(loaded, path, jit_options, jit_values, jit_count, options, values, count);
  if (result == CUDA_SUCCESS) set_code(*loaded, 0);
  return result;
}
