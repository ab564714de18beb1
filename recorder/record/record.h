// The record's file, and the lock that guards it. The lock is never held across a call to the driver or the loader.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

#include "../format.h"

enum { LARGEST_RING = 16 << 20, CACHE_LINE = 64 };

enum record_state { RECORD_UNOPENED, RECORD_OPEN, RECORD_OFF };
extern _Atomic enum record_state record_state;
extern struct fl_header *record_header;

// A signal handler may interrupt the thread that holds the lock and then call the driver, for example through exit.
// Waiting for the lock would deadlock, so this flag makes the hooks skip recording in that case.
extern _Thread_local volatile bool record_is_held_by_thread;

static inline bool record_is_unopened(void) { return record_state == RECORD_UNOPENED; }
static inline bool record_is_open(void) { return record_state == RECORD_OPEN && !record_is_held_by_thread; }

// Creates the record's file in FAULTLINE_RECORD_FOLDER. Only the call that created it returns true. If the file cannot
// be created, nothing is recorded.
bool record_open(uint32_t driver_version, uint32_t python_version);

// The record's lock is a spinlock. It is held only for a few stores, and a mutex would cost as much as the rest of
// recording an event.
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

// Stores a field, such as a ring's head, that tells a reader of the file that earlier stores are complete. The fences
// keep the compiler from moving other stores across this one.
static inline void record_publish(uint64_t *field, uint64_t value) {
  atomic_signal_fence(memory_order_seq_cst);
  *(volatile uint64_t *)field = value;
  atomic_signal_fence(memory_order_seq_cst);
}

// These set and clear a bit of the header's `gaps`, and need no lock. Only record_gap may be called before the record
// is open.
void record_gap(enum fl_gap gap);
void record_gap_closed(enum fl_gap gap);

// The sequence number of the latest event, guarded by the lock.
extern uint64_t record_sequence;

// Notes that the driver has told the program of a GPU fault.
void record_fault(uint32_t error);
