// The record's file, and the lock that guards it. The lock is never held across a call to the driver or the loader.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

#include "../format.h"

enum { LARGEST_RING = 16 << 20, CACHE_LINE = 64 };

enum record_state { RECORD_UNOPENED, RECORD_OPEN, RECORD_OFF };
extern _Atomic enum record_state record_state;
extern struct fl_header *record_header;

// A signal's handler may interrupt the lock's holder and use the GPU, as by calling exit. It must not wait for the
// lock.
extern _Thread_local volatile bool record_is_held_by_thread;

static inline bool record_is_unopened(void) { return record_state == RECORD_UNOPENED; }
static inline bool record_is_open(void) { return record_state == RECORD_OPEN && !record_is_held_by_thread; }

// Makes the file in FAULTLINE_RECORD_FOLDER. True for the one call that made it. If it cannot be made, nothing is
// recorded.
bool record_open(uint32_t driver_version, uint32_t python_version);

// A mutex would cost as much as the rest of an event, and the lock is only held for the time of a few stores.
extern _Atomic bool record_is_locked;
void record_wait_for_lock(void);

static inline void record_lock(void) {
  record_is_held_by_thread = true;
  atomic_signal_fence(memory_order_seq_cst);
  if (atomic_exchange_explicit(&record_is_locked, true, memory_order_acquire)) record_wait_for_lock();
}

static inline void record_unlock(void) {
  atomic_store_explicit(&record_is_locked, false, memory_order_release);
  atomic_signal_fence(memory_order_seq_cst);
  record_is_held_by_thread = false;
}

static inline char *record_section(enum fl_section_index index) {
  return (char *)record_header + record_header->sections[index].offset;
}

// Stores a number that makes earlier stores visible to a reader of the file. The compiler may not move them past it.
static inline void record_publish(uint64_t *field, uint64_t value) {
  atomic_signal_fence(memory_order_seq_cst);
  *(volatile uint64_t *)field = value;
  atomic_signal_fence(memory_order_seq_cst);
}

// These need no lock, and may be called before the record is open.
void record_gap(enum fl_gap gap);
void record_gap_closed(enum fl_gap gap);

// The sequence number of the latest event, guarded by the lock.
extern uint64_t record_sequence;

// Notes that the driver has told the program of a GPU fault.
void record_fault(uint32_t error);
