#include "modules.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

#include "../record/definitions.h"
#include "../record/record.h"

enum { MOST_ID_BYTES = 32 };

struct module {
  uintptr_t wanted;
  // This points to the loader's own string, which stays valid because a module that this thread is using stays loaded.
  // It is NULL if no module contains the address.
  const char *path;
  uintptr_t bias;
  char build_id[2 * MOST_ID_BYTES + 1];
};

static void read_build_id(struct module *module, const Elf64_Phdr *segment) {
  size_t round = segment->p_align == 8 ? 7 : 3;
  const char *notes = (const char *)(module->bias + segment->p_vaddr);
  for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
    const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + offset);
    size_t content = (offset + sizeof *note + note->n_namesz + round) & ~round;
    offset = (content + note->n_descsz + round) & ~round;
    if (offset > segment->p_memsz || note->n_type != NT_GNU_BUILD_ID || note->n_descsz > MOST_ID_BYTES) continue;
    if (note->n_namesz != sizeof "GNU" || memcmp(note + 1, "GNU", sizeof "GNU") != 0) continue;
    for (size_t index = 0; index < note->n_descsz; index++)
      (void)snprintf(module->build_id + 2 * index, 3, "%02x", (unsigned char)notes[content + index]);
  }
}

static int match(struct dl_phdr_info *loaded, size_t size, void *data) {
  struct module *module = data;
  const Elf64_Phdr *end = loaded->dlpi_phdr + loaded->dlpi_phnum;
  for (const Elf64_Phdr *segment = loaded->dlpi_phdr; segment < end; segment++)
    if (segment->p_type == PT_LOAD && module->wanted - loaded->dlpi_addr - segment->p_vaddr < segment->p_memsz)
      module->path = loaded->dlpi_name;
  if (!module->path) return 0;
  module->bias = loaded->dlpi_addr;
  for (const Elf64_Phdr *segment = loaded->dlpi_phdr; segment < end; segment++)
    if (segment->p_type == PT_NOTE) read_build_id(module, segment);
  return 1;
}

static struct module module_at(uintptr_t address) {
  struct module module = {.wanted = address};
  dl_iterate_phdr(match, &module);
  return module;
}

struct place_in_module module_place(uintptr_t address) {
  struct module found = module_at(address);
  struct place_in_module place = {0, address - found.bias};
  if (!found.path) return place;
  record_lock();
  // The loader gives the executable no name.
  struct fl_module module = {{.kind = FL_MODULE},
                             found.path[0] ? define_string(found.path) : record_header->program,
                             found.build_id[0] ? define_string(found.build_id) : 0};
  place.module = define(&module.entry, sizeof module);
  record_unlock();
  return place;
}

uint32_t module_frame(uintptr_t address) {
  // The look-up uses `address - 1`, because a call can be the last instruction of its module, and its return address
  // then lies outside the module.
  struct place_in_module call = module_place(address - 1);
  struct fl_native_frame frame = {.entry.kind = FL_NATIVE_FRAME, .module = call.module, .address = call.address + 1};
  record_lock();
  uint32_t definition = define(&frame.entry, sizeof frame);
  record_unlock();
  return definition;
}

bool module_is_recorder(uintptr_t address) { return module_at(address).path == module_at((uintptr_t)match).path; }
