// HOOK defines a wrapper, called a stand-in here, that intercepts one of the driver's functions:
//
//   HOOK(cuMemFree_v2, "cuMemFree", 3020, (CUdeviceptr address), (address)) { ... return real(address); }
//
// The arguments are the exported name, the name and the CUDA version by which cuGetProcAddress knows this signature,
// the parameters, and their names. The body gets the driver's function as `real`. It runs only while a record is being
// written, and not for nested calls that the driver or another hook makes.
#pragma once
#include <stdbool.h>

#include "../driver/driver.h"
#include "symbols.h"

// The ways in which a program can get the address of a driver function. Each has its own stand-in, because they may
// resolve to different functions: a linked call can go to another preloaded library, which then gets the driver's
// function from dlsym.
enum route { BY_LINKING, BY_DLSYM, BY_GET_PROC_ADDRESS, ROUTE_COUNT };

struct hook {
  const char *symbol;
  const char *base_name;
  int since;
  // True for the _ptsz or _ptds variant of a function, in which stream 0 means the per-thread default stream.
  bool per_thread;
  void *stand_in[ROUTE_COUNT];
  void *_Atomic real[ROUTE_COUNT];
};

// Returns whether the hook's body should run. If it returns true, the caller must call hook_leave afterwards.
bool hook_enter(void);
CUresult hook_leave(CUresult result);

#define UNWRAP(...) __VA_ARGS__
#define DEFINE_ROUTE(function, name, symbol, route, per_thread, gate, parameters, arguments)             \
  CUresult function parameters {                                                                         \
    name##_function *real = (route) == BY_LINKING                                                        \
                                ? hidden_definition(&symbol##_hook.real[route], DRIVER_LIBRARY, #symbol) \
                                : symbol##_hook.real[route];                                             \
    if (!real) return CUDA_ERROR_NOT_FOUND;                                                              \
    return gate(name##_body(real, per_thread, UNWRAP arguments), real arguments);                        \
  }
// Defines one function of the driver: a stand-in for each route, and the hook's entry in the list that look-up.c reads.
// clang-format off
#define DEFINE_FORM(name, symbol, base_name, since, per_thread, gate, parameters, arguments)                     \
  static struct hook symbol##_hook;                                                                              \
  EXPORTED DEFINE_ROUTE(symbol, name, symbol, BY_LINKING, per_thread, gate, parameters, arguments)               \
  static DEFINE_ROUTE(symbol##_dlsym, name, symbol, BY_DLSYM, per_thread, gate, parameters, arguments)           \
  static DEFINE_ROUTE(symbol##_proc, name, symbol, BY_GET_PROC_ADDRESS, per_thread, gate, parameters, arguments) \
  static struct hook symbol##_hook = {                                                                           \
      #symbol, base_name, since, per_thread, .stand_in = {NULL, symbol##_dlsym, symbol##_proc}};                 \
  __attribute__((used, section("fl_hooks"))) static struct hook *symbol##_listed = &symbol##_hook;
// clang-format on
#define BODY(name, parameters) static CUresult name##_body(name##_function *real, bool per_thread, UNWRAP parameters)
#define DECLARE(name, parameters)              \
  typedef CUresult name##_function parameters; \
  BODY(name, parameters);
#define WHILE_RECORDING(body, plain_call) (hook_enter() ? hook_leave(body) : (plain_call))
#define ALWAYS(body, plain_call) (body)

#define HOOK(name, base_name, since, parameters, arguments)                                \
  DECLARE(name, parameters)                                                                \
  DEFINE_FORM(name, name, base_name, since, false, WHILE_RECORDING, parameters, arguments) \
  BODY(name, parameters)

// Hooks both a function and its variant for the per-thread default stream, whose name ends in `suffix`. The body's
// `per_thread` says which of the two was called.
#define STREAM_HOOK(name, suffix, base_name, since, parameters, arguments)                        \
  DECLARE(name, parameters)                                                                       \
  DEFINE_FORM(name, name, base_name, since, false, WHILE_RECORDING, parameters, arguments)        \
  DEFINE_FORM(name, name##suffix, base_name, since, true, WHILE_RECORDING, parameters, arguments) \
  BODY(name, parameters)

// Hooks a function that a process may call without ever using a GPU. It starts no record, and its body always runs.
#define SETUP_HOOK(name, base_name, since, parameters, arguments)                 \
  DECLARE(name, parameters)                                                       \
  DEFINE_FORM(name, name, base_name, since, false, ALWAYS, parameters, arguments) \
  BODY(name, parameters)
