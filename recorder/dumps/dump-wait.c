#include "dump-wait.h"

#include <dirent.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// The driver ends the process once the dump is complete. These time limits therefore matter only if it abandons the
// dump, or has been configured to let the process continue.
enum { POLL_MS = 50, PATIENCE_MS = 1000, LONGEST_COLLECTION_MS = 30000, LONGEST_STALL_MS = 60000 };

// Expands %h and %p in CUDA_COREDUMP_FILE to the host name and the process id, as the driver does. Returns false if the
// path cannot be worked out.
static bool find_dump_path(char path[PATH_MAX]) {
  const char *pattern = getenv("CUDA_COREDUMP_FILE");
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  int length = 0;
  for (; pattern && *pattern && length < PATH_MAX; pattern++) {
    size_t room = (size_t)(PATH_MAX - length);
    if (*pattern != '%')
      length += snprintf(path + length, room, "%c", *pattern);
    else if (*++pattern == 'h')
      length += snprintf(path + length, room, "%s", host);
    else if (*pattern == 'p')
      length += snprintf(path + length, room, "%d", getpid());
    else
      return false;
  }
  return length > 0 && length < PATH_MAX;
}

// This makes the system call directly, because glibc has exported a function named stat only since 2.33.
static bool look_at(const char *path, struct stat *file) { return syscall(SYS_stat, path, file) == 0; }

static bool is_open_in_process(const struct stat *wanted) {
  DIR *descriptors = opendir("/proc/self/fd");
  if (!descriptors) return false;
  bool is_open = false;
  for (struct dirent *each; !is_open && (each = readdir(descriptors));) {
    struct stat file;
    is_open = syscall(SYS_newfstatat, dirfd(descriptors), each->d_name, &file, 0) == 0 &&
              file.st_dev == wanted->st_dev && file.st_ino == wanted->st_ino;
  }
  closedir(descriptors);
  return is_open;
}

static long processor_ms(void) {
  struct timespec used;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

void dump_wait(void) {
  static _Atomic bool is_over;
  char path[PATH_MAX];
  if (is_over || !find_dump_path(path)) return;
  off_t size = -1;
  for (int idle_ms = 0, unchanged_ms = 0; !is_over && idle_ms < PATIENCE_MS; unchanged_ms += POLL_MS) {
    long before = processor_ms();
    nanosleep(&(struct timespec){.tv_nsec = POLL_MS * 1000000L}, NULL);
    struct stat file;
    bool exists = look_at(path, &file), has_grown = exists && file.st_size != size;
    if (has_grown) {
      size = file.st_size;
      unchanged_ms = 0;
    }
    // Before it makes the file, the driver collects the state of every warp. The only sign of that is a busy thread.
    bool is_collecting = !exists && unchanged_ms < LONGEST_COLLECTION_MS && processor_ms() - before > POLL_MS / 5;
    bool is_writing = has_grown || (exists && unchanged_ms < LONGEST_STALL_MS && is_open_in_process(&file));
    idle_ms = is_collecting || is_writing ? 0 : idle_ms + POLL_MS;
  }
  is_over = true;
}
