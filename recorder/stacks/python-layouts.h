// Where each version of CPython keeps what a stack is read from. These are offsets in bytes, taken from its own
// headers.
#pragma once
#include <stdint.h>

struct python_layout {
  uint32_t version;
  // In PyThreadState: the innermost frame, or before 3.13 and since 3.11 the _PyCFrame that points to it at
  // `in_cframe`.
  int thread_frame, in_cframe;
  // In a frame. `owner` tells the interpreter's own frames from those of Python code.
  int previous, code, instruction, owner;
  // In a code object. Since 3.11 `instruction` points into `bytecode`; before, it is a 32-bit index in `index_unit`
  // bytes.
  int bytecode, index_unit, filename, name, first_line, line_table, serial_number;
  // The size of a string's header, after which its characters lie.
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

// These are the same in all of them.
enum { OBJECT_TYPE = 8, OBJECT_LENGTH = 16, STRING_STATE = 32, BYTES_CONTENT = 32, FIRST_INTERNAL_OWNER = 3 };

// Since 3.14, these bits of a frame's pointer to its code are a tag.
enum { CODE_TAG = 3 };

#define FIELD(type, object, offset) (*(type const *)((const char *)(object) + (offset)))
