// A hash map from 64-bit keys to 64-bit values. Any thread may read it at any time, but a writer must hold the record's
// lock.
#pragma once
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct map {
  struct map_table *_Atomic table;
};

// Returns 0 if the key is absent.
uint64_t map_get(struct map *map, uint64_t key);

// Adds a key or replaces its value. A map that has reached two million slots, or cannot grow, takes no new keys.
void map_set(struct map *map, uint64_t key, uint64_t value);

// Sets every value to 0.
void map_clear(struct map *map);

// Mixes a value into a hash, or hashes two values. Maps use these hashes as keys and never compare the original data:
// among a million hashes, the chance of any collision is below one in ten million.
static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
  __uint128_t product = (__uint128_t)(hash ^ 0xa0761d6478bd642fULL) * (value ^ 0xe7037ed1a0b428dbULL);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
