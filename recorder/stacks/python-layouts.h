// The byte offsets of the fields that are needed to read a Python stack, for each version of CPython. They are taken
// from CPython's own headers.
#pragma once
#include <stdint.h>

struct python_layout {
  uint32_t version;
  // `thread_frame` is the offset in PyThreadState of the pointer to the innermost frame. In 3.11 and 3.12 it points to
  // a _PyCFrame instead, which has the pointer to the frame at the offset `in_cframe`.
  int thread_frame, in_cframe;
  // Offsets in a frame. `owner` distinguishes the interpreter's internal frames from those of Python code.
  int previous, code, instruction, owner;
  // Offsets in a code object, apart from `index_unit`. Since 3.11, a frame's `instruction` points into `bytecode`.
  // Before that, it is a 32-bit index in units of `index_unit` bytes.
  int bytecode, index_unit, filename, name, first_line, line_table, serial_number;
  // The header sizes of an ASCII string and of any other string. The characters follow the header.
  int ascii_header, other_header;
};

enum { ABSENT = -1 };

// clang-format off
static const struct python_layout PYTHON_LAYOUTS[] = {
  //     thread       frame                  code                                    string
  {309,  24, ABSENT,  24, 32, 104, ABSENT,   ABSENT, 1, 104, 112, 40, 120, ABSENT,   48, 72},
  {310,  24, ABSENT,  24, 32,  96, ABSENT,   ABSENT, 2, 104, 112, 40, 120, ABSENT,   48, 72},
  {311,  56,      8,  48, 32,  56, ABSENT,      184, 0, 112, 120, 72, 136, ABSENT,   48, 72},
  {312,  56,      0,   8,  0,  56,     70,      192, 0, 112, 120, 68, 136,     92,   40, 56},
  {313,  72, ABSENT,   8,  0,  56,     70,      200, 0, 112, 120, 68, 136,     92,   40, 56},
  {314,  72, ABSENT,   8,  0,  56,     74,      208, 0, 112, 120, 68, 136,     92,   40, 56},
};
// clang-format on

// These values are the same in every supported version.
enum { OBJECT_TYPE = 8, OBJECT_LENGTH = 16, STRING_STATE = 32, BYTES_CONTENT = 32, FIRST_INTERNAL_OWNER = 3 };

// Since 3.14, these bits of a frame's pointer to its code are a tag.
enum { CODE_TAG = 3 };

#define FIELD(type, object, offset) (*(type const *)((const char *)(object) + (offset)))
