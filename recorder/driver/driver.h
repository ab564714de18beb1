// Declares the recorder's queries to the driver, and the few types of the driver's API that it needs, so that it builds
// without the CUDA toolkit. No query may be made while the record's lock is held.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DRIVER_LIBRARY "libcuda.so.1"

typedef uint32_t CUresult;
typedef uint64_t CUdeviceptr;
typedef struct stream *CUstream;
typedef struct event *CUevent;
// This is a CUfunction or a CUkernel: launches take either.
typedef struct function *CUfunction;
typedef struct graph *CUgraph;
typedef struct graph_exec *CUgraphExec;

enum { CUDA_SUCCESS = 0, CUDA_ERROR_NOT_FOUND = 500 };

// Looks up the driver's functions, and must be called before the queries below. If the driver is too old to have one of
// those functions, the query that needs it reports a failure.
void driver_find_queries(void);

// Whether an error says that a kernel has faulted, after which the driver writes a dump.
bool driver_is_fault(CUresult result);

uint32_t driver_version(void);

// Returns -1 if the thread has no current context.
int driver_current_device(void);

// A NULL `context` means the thread's current context. Returns -1 if the driver cannot give the device.
int driver_device_of(void *context);

// Whether the driver reports that the device's primary context is no longer active.
bool driver_context_has_ended(int device);

// Returns false unless the stream is being captured into a CUDA graph.
bool driver_capture_id(uint64_t stream, uint64_t *id);

enum memory_place { PLACE_UNKNOWN, PLACE_PAGEABLE_OR_NONE, PLACE_PINNED, PLACE_DEVICE };
enum memory_place driver_place_of(uint64_t address);

// Returns 0 if the driver cannot give the size.
size_t driver_allocation_size(uint64_t address);

// Returns NULL if the driver cannot give the name.
const char *driver_kernel_name(CUfunction kernel);

bool driver_tells_parameters(void);

// Returns false if `index` is past the last parameter.
bool driver_kernel_parameter(CUfunction kernel, size_t index, size_t *offset, size_t *size);

// Sets CU_COREDUMP_GENERATION_FLAGS for the whole process. Returns false if the driver did not accept the flags.
bool driver_set_dump_flags(uint32_t flags);
