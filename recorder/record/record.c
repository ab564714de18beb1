#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "definitions.h"

#define MIB (1L << 20)

enum { HEADER_SIZE = 4096, FILE_SIZE = 88 * MIB };

// The rings' capacities are powers of two, and none is above LARGEST_RING.
static const uint64_t CAPACITIES[FL_SECTION_COUNT] = {
    [FL_DEFINITIONS] = 24 * MIB - HEADER_SIZE,
    [FL_BUFFERS] = 16 * MIB,
    [FL_EVENTS] = 16 * MIB,
    [FL_GRAPH_EVENTS] = 16 * MIB,
    [FL_COPIED_BYTES] = 8 * MIB,
    [FL_LARGE_COPIES] = 8 * MIB,
};

_Atomic enum record_state record_state;
struct fl_header *record_header;
uint64_t record_sequence;
_Atomic bool record_is_locked;
_Thread_local volatile bool record_is_held_by_thread;

static _Atomic bool has_begun_to_open;
static _Atomic uint32_t early_gaps;

void record_wait_for_lock(void) {
  enum { SPINS = 200 };
  for (unsigned tries = 0; record_is_locked || atomic_exchange(&record_is_locked, true); tries++) {
    // After a short spin this thread sleeps, because the lock's holder may have been preempted, perhaps by this thread.
    if (tries < SPINS)
      __builtin_ia32_pause();
    else
      nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
  }
}

// The driver refuses to work in the child of a process that has used it, so there is nothing to record there. The child
// must not write to its parent's file, nor take a lock that one of the parent's threads may have held.
static void stop_in_child(void) {
  if (has_begun_to_open) record_state = RECORD_OFF;
}

__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, stop_in_child); }

// Returns 0 or an errno. All of the file's space is allocated now, because a later store to the mapping would raise
// SIGBUS if the disk were full.
static int map_new_file(const char *path) {
  struct rlimit limit;
  // Growing a file beyond RLIMIT_FSIZE would kill the process.
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < FILE_SIZE) return EFBIG;
  // A program that this process ran before an exec may have left a record.
  unlink(path);
  int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return errno;
  int error = posix_fallocate(file, 0, FILE_SIZE);
  void *mapping = error ? MAP_FAILED : mmap(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (!error && mapping == MAP_FAILED) error = errno;
  close(file);
  if (error)
    unlink(path);
  else
    record_header = mapping;
  return error;
}

static void write_header(const char *host, uint32_t driver_version, uint32_t python_version) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  struct fl_header *header = record_header;
  *header = (struct fl_header){
      .version = FL_VERSION,
      .pid = (uint32_t)getpid(),
      .parent_pid = (uint32_t)getppid(),
      .gaps = early_gaps,
      .started_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
      .driver_version = driver_version,
      .python_version = python_version,
  };
  uint64_t offset = HEADER_SIZE;
  for (int index = 0; index < FL_SECTION_COUNT; offset += CAPACITIES[index++])
    header->sections[index] = (struct fl_section){.offset = offset, .capacity = CAPACITIES[index]};
  // The first bytes of the section stay unused, because the offset 0 means "no definition".
  header->sections[FL_DEFINITIONS].head = sizeof(struct fl_entry);

  char path[PATH_MAX];
  ssize_t length = readlink("/proc/self/exe", path, sizeof path);
  header->program = length > 0 ? define_text(path, (size_t)length) : 0;
  header->directory = getcwd(path, sizeof path) ? define_string(path) : 0;
  header->host = define_string(host);
  uint64_t magic;
  memcpy(&magic, FL_MAGIC, sizeof magic);
  record_publish((uint64_t *)header, magic);
}

static bool create(uint32_t driver_version, uint32_t python_version) {
  const char *folder = getenv("FAULTLINE_RECORD_FOLDER");
  if (!folder) return false;
  char host[HOST_NAME_MAX + 1] = "", path[PATH_MAX];
  gethostname(host, HOST_NAME_MAX);
  int length = snprintf(path, sizeof path, "%s/gpu-%s-%d" FL_EXTENSION, folder, host, getpid());
  int error = length < (int)sizeof path ? map_new_file(path) : ENAMETOOLONG;
  if (error)
    dprintf(STDERR_FILENO, "faultline: process %d runs without a record: %s: %s\n", getpid(), path, strerror(error));
  else
    write_header(host, driver_version, python_version);
  return !error;
}

bool record_open(uint32_t driver_version, uint32_t python_version) {
  has_begun_to_open = true;
  record_lock();
  bool is_first = record_is_unopened();
  if (is_first) record_state = create(driver_version, python_version) ? RECORD_OPEN : RECORD_OFF;
  record_unlock();
  return is_first && record_is_open();
}

void record_gap(enum fl_gap gap) {
  early_gaps |= gap;
  if (record_state == RECORD_OPEN) __atomic_fetch_or(&record_header->gaps, gap, __ATOMIC_RELAXED);
}

void record_gap_closed(enum fl_gap gap) { __atomic_fetch_and(&record_header->gaps, ~(uint32_t)gap, __ATOMIC_RELAXED); }

void record_fault(uint32_t error) {
  record_lock();
  if (!record_header->first_error) {
    record_header->first_error_after = record_sequence;
    record_header->first_error = error;
  }
  record_unlock();
}
