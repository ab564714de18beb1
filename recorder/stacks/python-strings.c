#include "python-strings.h"

#include <stdlib.h>
#include <string.h>

#include "../record/definitions.h"
#include "../record/map.h"

struct characters {
  const char *start;
  size_t count, width;
};

static struct characters characters_of(const struct python_layout *layout, const void *string) {
  enum { WIDTH_SHIFT = 2, WIDTH_BITS = 7, COMPACT = 1 << 5, ASCII = 1 << 6 };
  uint8_t state = FIELD(uint8_t, string, STRING_STATE);
  if (!(state & COMPACT)) return (struct characters){"", 0, 1};
  return (struct characters){(const char *)string + (state & ASCII ? layout->ascii_header : layout->other_header),
                             FIELD(size_t, string, OBJECT_LENGTH), state >> WIDTH_SHIFT & WIDTH_BITS};
}

uint64_t python_string_hash(const struct python_layout *layout, const void *string, uint64_t hash) {
  enum { TAIL = 24 };
  struct characters text = characters_of(layout, string);
  size_t size = text.count * text.width, skipped = size > TAIL ? size - TAIL : 0;
  return hash_bytes(hash + size, text.start + skipped, size - skipped);
}

static char *append_utf8(char *end, uint32_t point) {
  // Python decodes each byte of a path that is not valid UTF-8 to a surrogate from U+DC80 to U+DCFF. Its low byte is
  // the original byte.
  if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
    *end++ = (char)point;
    return end;
  }
  static const uint8_t FIRST_BYTE[] = {0, 0xc0, 0xe0, 0xf0};
  int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  *end++ = (char)(FIRST_BYTE[following] | point >> 6 * following);
  while (following--) *end++ = (char)(0x80 | (point >> 6 * following & 0x3f));
  return end;
}

uint32_t python_string_define(const struct python_layout *layout, const void *string) {
  struct characters text = characters_of(layout, string);
  char *utf8 = text.count ? malloc(text.count * 4) : NULL, *end = utf8;
  if (!utf8) return 0;
  for (size_t index = 0; index < text.count; index++) {
    uint32_t point = 0;
    memcpy(&point, text.start + index * text.width, text.width);
    end = append_utf8(end, point);
  }
  uint32_t definition = define_text(utf8, (size_t)(end - utf8));
  free(utf8);
  return definition;
}
