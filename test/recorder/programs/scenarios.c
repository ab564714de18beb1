// Usage: scenarios NAME [COUNT]. Each scenario uses the stand-in driver as some CUDA program would.
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stand-in-driver.h"

#define EXPECT(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(99)))

static long count;
static kernel scale;

// The parameters are laid out as an int, four bytes of padding and a pointer.
static void launch(launch_function *function, stream on, int number) {
  pointer address = 0x1122334455667788;
  void *parameters[] = {&number, &address};
  EXPECT(function(scale, 1, 2, 3, 4, 5, 6, 7, on, parameters, NULL) == 0);
}

static pointer allocate(size_t size) {
  pointer address;
  EXPECT(cuMemAlloc_v2(&address, size) == 0);
  return address;
}

static stream new_stream(unsigned flags) {
  stream made;
  EXPECT(cuStreamCreate(&made, flags) == 0);
  return made;
}

// The CUDA runtime opens the driver, asks cuGetProcAddress for itself, and then for everything else.
static void *as_the_runtime(const char *name, int version, uint64_t flags) {
  __typeof__(cuGetProcAddress_v2) *ask = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  void *function;
  int status;
  EXPECT(ask("cuGetProcAddress", &function, 12000, 0, &status) == 0);
  ask = function;
  EXPECT(ask(name, &function, version, flags, &status) == 0);
  return function;
}

static void routes(void) {
  launch(cuLaunchKernel, NULL, 1);
  launch(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"), NULL, 2);
  launch(dlsym(RTLD_DEFAULT, "cuLaunchKernel"), NULL, 3);
  launch(as_the_runtime("cuLaunchKernel", 13000, 0), NULL, 4);
  launch(as_the_runtime("cuLaunchKernel", 13000, 2), NULL, 5);
  launch(cuLaunchKernel_ptsz, NULL, 6);
  EXPECT(stand_in_launches() == (2ULL << 32 | 4));
  EXPECT(!as_the_runtime("cuNoSuchFunction", 13000, 0));
}

static void future(void) {
  launch(cuLaunchKernel, NULL, 1);
  int (*launch_of_the_future)(kernel) = as_the_runtime("cuLaunchKernel", 99000, 0);
  EXPECT(launch_of_the_future(scale) == 0 && stand_in_launches() == 2);
}

static void launches(void) {
  uint8_t byte = 0xab, packed[] = {1, 2, 3};
  uint16_t pair = 0xcdef;
  size_t size = sizeof packed;
  void *parameters[] = {&byte, &pair}, *extra[] = {(void *)1, packed, (void *)2, &size, NULL};
  struct launch_config config = {{9, 8, 7}, {6, 5, 4}, 3};
  EXPECT(cuLaunchKernelEx(&config, stand_in_kernel("of_library", "12", 1), parameters, NULL) == 0);
  EXPECT(cuLaunchKernelEx(&config, scale, NULL, extra) == 0);
  EXPECT(cuLaunchKernelEx(&config, NULL, parameters, NULL) == 400);
  cuModuleUnload(NULL);
  EXPECT(stand_in_kernel("same_handle", "1", 0) == scale);
  EXPECT(cuLaunchKernelEx(&config, scale, parameters, NULL) == 0);
}

static void launch_from(const void *image) {
  void *module;
  EXPECT(cuModuleLoadData(&module, image) == 0 && cuModuleGetFunction(&scale, module, "loaded") == 0);
  launch(cuLaunchKernel, NULL, 1);
}

static void code(void) {
  static const char fatbin[] = "\x50\xed\x55\xba\1\0\x10\0\4\0\0\0\0\0\0\0code";
  static const struct {
    int magic, version;
    const char *fatbin;
  } wrapper = {0x466243b1, 1, fatbin};
  char made_at_run_time[sizeof fatbin];
  memcpy(made_at_run_time, fatbin, sizeof fatbin);
  launch_from(&wrapper);
  launch_from(made_at_run_time);
  launch_from(".version 8.0");
}

static void memory(void) {
  pointer kept = allocate(100), pooled, refused;
  cuMemFree_v2(allocate(200));
  cuMemAllocAsync(&pooled, 300, NULL);
  cuMemFreeAsync(pooled, NULL);
  EXPECT(cuMemAlloc_v2(&refused, SIZE_MAX) == 2);
  for (pointer part = 0; part < 3; part++) cuMemMap(kept * 2 + part * 400, 400, 0, 0, 0);
  cuMemUnmap(kept * 2, 800);
}

// Python loads PyTorch's libraries so that they are hidden from the rest of the program.
static void tensors(void) {
  int (*make_tensors)(pointer) = dlsym(dlopen("libc10_cuda.so", RTLD_NOW | RTLD_LOCAL), "make_tensors");
  pointer segment = allocate(2048);
  EXPECT(count == 0 || make_tensors(segment) == 5);
}

static volatile sig_atomic_t signals_heard;

static void use_gpu(int signal_number) { signals_heard += cuCtxSynchronize() == 0; }

static void signals(void) {
  int (*make_tensors)(pointer) = dlsym(dlopen("libc10_cuda.so", RTLD_NOW), "make_tensors");
  pointer segment = allocate(2048);
  signal(SIGALRM, use_gpu);
  // The first rounds load libraries and allocate memory, which no handler may interrupt.
  for (int round = 0; signals_heard < 300; round++) {
    make_tensors(segment);
    if (round == 10) ualarm(1000, 1000);
  }
  ualarm(0, 0);
}

static void many_buffers(void) {
  for (int number = 0; number < count; number++) allocate(1);
}

static void unlisted(void) {
  many_buffers();
  printf("%u ", stand_in_dump_flags());
  pointer large = allocate(1 << 30);
  printf("%u ", stand_in_dump_flags());
  cuMemFree_v2(large);
  printf("%u\n", stand_in_dump_flags());
}

static void reset(void) {
  allocate(100);
  cuDevicePrimaryCtxReset_v2(3);
  allocate(200);
}

static void copies(void) {
  static char large[(4 << 20) + 1];
  pointer buffer = allocate(8 << 20);
  cuMemcpyHtoD_v2(buffer, "small", 5);
  cuMemcpyHtoD_v2(buffer, large, sizeof large);
  cuMemcpyHtoD_v2(buffer, (void *)(buffer + 64), 6);
  EXPECT(cuMemcpyHtoD_v2(buffer, NULL, 7) == 1);
  cuMemcpyAsync(buffer, (pointer) "inferred", 8, NULL);
  cuMemcpyAsync((pointer)large, buffer, 9, NULL);
  cuMemsetD16Async(buffer, 0x1234, 5, NULL);
}

static void large_copies(void) {
  static char large[3 << 20] = "large";
  pointer buffer = allocate(sizeof large);
  cuMemcpyHtoD_v2(buffer, "small", 5);
  for (int copy = 0; copy < 1000; copy++) cuMemcpyHtoD_v2(buffer, large, sizeof large);
}

static void waits(void) {
  stream loader = new_stream(1), compute = new_stream(0);
  cuEventRecord((void *)0xe0, loader);
  cuStreamWaitEvent(compute, (void *)0xe0, 0);
  cuStreamSynchronize(loader);
  cuStreamWriteValue32_v2(loader, 0x1000, 4, 0);
  cuStreamWaitValue64_v2(compute, 0x1000, 5, 1);
  cuStreamSynchronize(compute);
}

static void many_launches(void) {
  for (int number = 0; number < count; number++) launch(cuLaunchKernel, NULL, number);
}

// Fills the ring several times, with entries of many sizes whose bytes are not 0.
static void laps(void) {
  static uint8_t packed[4000];
  memset(packed, 0xff, sizeof packed);
  for (int number = 0; number < count; number++) {
    size_t size = (size_t)number * 37 % sizeof packed;
    void *extra[] = {(void *)1, packed, (void *)2, &size, NULL};
    EXPECT(cuLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra) == 0);
    launch(cuLaunchKernel, NULL, 1);
  }
}

static void graph(void) {
  stream on = new_stream(0);
  void *captured, *executable;
  pointer input = allocate(100);
  allocate(200);
  cuStreamBeginCapture_v2(on, 0);
  launch(cuLaunchKernel, on, -1);
  launch(cuLaunchKernel, NULL, -2);
  launch(cuLaunchKernel, on, -3);
  cuStreamEndCapture(on, &captured);
  cuGraphInstantiateWithFlags(&executable, captured, 0);
  cuMemFree_v2(input);
  cuMemFree_v2(allocate(300));
  many_launches();
  cuGraphLaunch(executable, on);
  cuGraphExecKernelNodeSetParams_v2(executable, NULL, NULL);
  cuGraphLaunch(executable, on);
}

static void *work(void *unused) {
  for (int number = 0; number < count; number++) {
    pointer buffer = allocate(64);
    cuMemcpyHtoD_v2(buffer, &number, sizeof number);
    launch(cuLaunchKernel, NULL, number);
    if (number) cuMemFree_v2(buffer);
  }
  return NULL;
}

static void in_child(int number) {
  int status;
  if (fork() == 0) {
    launch(cuLaunchKernel, NULL, number);
    _exit(0);
  }
  EXPECT(wait(&status) > 0 && status == 0);
}

enum { THREADS = 4 };

static void threads_and_forks(void) {
  pthread_t threads[THREADS];
  in_child(-1);
  for (int index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, work, NULL);
  allocate(1);
  for (int index = 0; index < 20; index++) in_child(-2);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
}

static void killed(void) {
  pthread_t thread;
  allocate(1);
  for (int index = 0; index < THREADS; index++) pthread_create(&thread, NULL, work, NULL);
  while (stand_in_launches() < 100000) usleep(100);
  kill(getpid(), SIGKILL);
}

__attribute__((noinline)) static void first_caller(void) { launch(cuLaunchKernel, NULL, 1); }
__attribute__((noinline)) static void second_caller(void) { launch(cuLaunchKernel, NULL, 2); }

// The two stacks are equally deep, and differ only in an outer frame.
static void callers(void) {
  for (int round = 0; round < 3; round++) {
    first_caller();
    second_caller();
  }
}

static void dump_flags(void) {
  pointer small = allocate(1000);
  printf("%u ", stand_in_dump_flags());
  pointer large = allocate(1 << 30);
  printf("%u ", stand_in_dump_flags());
  cuMemFree_v2(large);
  printf("%u ", stand_in_dump_flags());
  pointer uneven = allocate(2400000);
  printf("%u ", stand_in_dump_flags());
  cuMemFree_v2(uneven);
  printf("%u %s\n", stand_in_dump_flags(), getenv("CUDA_COREDUMP_GENERATION_FLAGS"));
  cuMemFree_v2(small);
}

static void fault(void) {
  pointer buffer = allocate(100);
  scale = stand_in_kernel("fault", "48", 0);
  launch(cuLaunchKernel, NULL, 1);
  if (cuMemFree_v2(buffer) != 0) _exit(1);
}

int main(int argc, char **argv) {
#define SCENARIO(name) \
  { #name, name }
  const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {SCENARIO(routes),  SCENARIO(future),    SCENARIO(launches),      SCENARIO(memory),
                   SCENARIO(reset),   SCENARIO(copies),    SCENARIO(waits),         SCENARIO(graph),
                   SCENARIO(killed),  SCENARIO(callers),   SCENARIO(many_launches), SCENARIO(threads_and_forks),
                   SCENARIO(fault),   SCENARIO(code),      SCENARIO(many_buffers),  SCENARIO(signals),
                   SCENARIO(tensors), SCENARIO(dump_flags), SCENARIO(large_copies), SCENARIO(laps),
                   SCENARIO(unlisted)};
  count = argc > 2 ? atol(argv[2]) : 0;
  EXPECT(cuInit(0) == 0);
  scale = stand_in_kernel("scale", "48", 0);
  for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; index++)
    if (strcmp(scenarios[index].name, argv[1]) == 0) return scenarios[index].run(), 0;
  return 98;
}
