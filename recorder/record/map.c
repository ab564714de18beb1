#include "map.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 1 << 8, MOST_SLOTS = 1 << 21 };

struct map_slot {
  _Atomic uint64_t key;  // 0 while the slot is empty
  _Atomic uint64_t value;
};

struct map_table {
  // Another thread may still be reading the table that this one replaced, so old tables are never freed.
  struct map_table *replaced;
  size_t capacity, used;
  struct map_slot slots[];
};

// The slot that has the key, or the empty one where it belongs.
static struct map_slot *slot_for(struct map_table *table, uint64_t key) {
  for (size_t index = hash_mix(0, key);; index++) {
    struct map_slot *slot = &table->slots[index & (table->capacity - 1)];
    uint64_t found = slot->key;
    if (found == key || found == 0) return slot;
  }
}

uint64_t map_get(struct map *map, uint64_t key) {
  struct map_table *table = map->table;
  if (!table || !key) return 0;
  struct map_slot *slot = slot_for(table, key);
  return slot->key == key ? slot->value : 0;
}

static void put(struct map_table *table, uint64_t key, uint64_t value) {
  struct map_slot *slot = slot_for(table, key);
  table->used += slot->key == 0;
  slot->value = value;
  slot->key = key;
}

static struct map_table *grown(struct map_table *old) {
  size_t capacity = old ? old->capacity * 2 : FIRST_SLOTS;
  if (capacity > MOST_SLOTS) return NULL;
  struct map_table *table = calloc(1, sizeof *table + capacity * sizeof(struct map_slot));
  if (!table) return NULL;
  table->replaced = old;
  table->capacity = capacity;
  for (size_t index = 0; old && index < old->capacity; index++)
    if (old->slots[index].key) put(table, old->slots[index].key, old->slots[index].value);
  return table;
}

void map_set(struct map *map, uint64_t key, uint64_t value) {
  if (!key) return;
  struct map_table *table = map->table;
  if (!table || (table->used * 2 >= table->capacity && slot_for(table, key)->key != key)) {
    table = grown(table);
    if (!table) return;
    map->table = table;
  }
  put(table, key, value);
}

void map_clear(struct map *map) {
  struct map_table *table = map->table;
  for (size_t index = 0; table && index < table->capacity; index++)
    atomic_store_explicit(&table->slots[index].value, 0, memory_order_relaxed);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  const char *next = bytes;
  uint64_t word;
  hash = hash_mix(hash, size);
  for (; size >= sizeof word; next += sizeof word, size -= sizeof word) {
    memcpy(&word, next, sizeof word);
    hash = hash_mix(hash, word);
  }
  word = 0;
  memcpy(&word, next, size);
  return hash_mix(hash, word);
}
