// Tracks which stream capture each CUDA graph and executable graph was made from, so that a graph launch can refer to
// the events that were recorded during that capture.
#include "../loading/hook.h"
#include "../record/captures.h"
#include "../record/events.h"
#include "../record/map.h"
#include "../record/record.h"

#define EDITED (1ULL << 32)

// Maps the handle of a graph or an executable graph to the number of its capture, combined with the bit EDITED.
static struct map origins;
// A node's handle does not say which graph it belongs to, so a change to any node counts as a change to every graph
// that has been captured so far.
static _Atomic uint32_t latest_capture, edited_up_to;

static uint64_t origin_of(const void *handle) { return map_get(&origins, (uintptr_t)handle); }

static void set_origin(const void *handle, uint64_t origin) {
  record_lock();
  map_set(&origins, (uintptr_t)handle, origin);
  record_unlock();
}

STREAM_HOOK(cuStreamBeginCapture_v2, _ptsz, "cuStreamBeginCapture", 10010, (CUstream stream, int mode),
            (stream, mode)) {
  capture_expect();
  return real(stream, mode);
}

STREAM_HOOK(cuStreamBeginCaptureToGraph, _ptsz, "cuStreamBeginCaptureToGraph", 12030,
            (CUstream stream, CUgraph graph, void *nodes, void *edges, size_t count, int mode),
            (stream, graph, nodes, edges, count, mode)) {
  capture_expect();
  return real(stream, graph, nodes, edges, count, mode);
}

STREAM_HOOK(cuStreamEndCapture, _ptsz, "cuStreamEndCapture", 10000, (CUstream stream, CUgraph *graph),
            (stream, graph)) {
  uint32_t capture = capture_of_stream(stream_of(stream, per_thread));
  CUresult result = real(stream, graph);
  if (result != CUDA_SUCCESS || !graph) return result;
  // If a second capture has added to a graph, neither capture describes the whole graph, so it counts as edited.
  set_origin(*graph, capture | (origin_of(*graph) ? EDITED : 0));
  if (capture > latest_capture) latest_capture = capture;
  return result;
}

HOOK(cuGraphClone, "cuGraphClone", 10000, (CUgraph * clone, CUgraph graph), (clone, graph)) {
  CUresult result = real(clone, graph);
  if (result == CUDA_SUCCESS) set_origin(*clone, origin_of(graph));
  return result;
}

HOOK(cuGraphDestroy, "cuGraphDestroy", 10000, (CUgraph graph), (graph)) {
  if (origin_of(graph)) set_origin(graph, 0);
  return real(graph);
}

HOOK(cuGraphExecDestroy, "cuGraphExecDestroy", 10000, (CUgraphExec executable), (executable)) {
  if (origin_of(executable)) set_origin(executable, 0);
  return real(executable);
}

static CUresult made_from(CUresult result, const CUgraphExec *executable, CUgraph graph) {
  uint64_t origin = origin_of(graph);
  if (origin && (uint32_t)origin <= edited_up_to) origin |= EDITED;
  if (result == CUDA_SUCCESS) set_origin(*executable, origin);
  return result;
}

#define INSTANTIATE_HOOK(name, since)                                                                              \
  HOOK(name, "cuGraphInstantiate", since, (CUgraphExec * made, CUgraph graph, void *node, char *log, size_t size), \
       (made, graph, node, log, size)) {                                                                           \
    return made_from(real(made, graph, node, log, size), made, graph);                                             \
  }

INSTANTIATE_HOOK(cuGraphInstantiate, 10000)
INSTANTIATE_HOOK(cuGraphInstantiate_v2, 11000)

HOOK(cuGraphInstantiateWithFlags, "cuGraphInstantiateWithFlags", 11040,
     (CUgraphExec * made, CUgraph graph, uint64_t flags), (made, graph, flags)) {
  return made_from(real(made, graph, flags), made, graph);
}

STREAM_HOOK(cuGraphInstantiateWithParams, _ptsz, "cuGraphInstantiateWithParams", 12000,
            (CUgraphExec * made, CUgraph graph, void *options), (made, graph, options)) {
  return made_from(real(made, graph, options), made, graph);
}

HOOK(cuGraphExecUpdate, "cuGraphExecUpdate", 10020, (CUgraphExec executable, CUgraph graph, void *node, void *outcome),
     (executable, graph, node, outcome)) {
  return made_from(real(executable, graph, node, outcome), &executable, graph);
}

HOOK(cuGraphExecUpdate_v2, "cuGraphExecUpdate", 12000, (CUgraphExec executable, CUgraph graph, void *outcome),
     (executable, graph, outcome)) {
  return made_from(real(executable, graph, outcome), &executable, graph);
}

#define EXECUTABLE_EDIT_HOOK(name, base_name, since, parameters, arguments)             \
  HOOK(name, base_name, since, (CUgraphExec executable, void *node, UNWRAP parameters), \
       (executable, node, UNWRAP arguments)) {                                          \
    if (origin_of(executable)) set_origin(executable, origin_of(executable) | EDITED);  \
    return real(executable, node, UNWRAP arguments);                                    \
  }

EXECUTABLE_EDIT_HOOK(cuGraphExecKernelNodeSetParams, "cuGraphExecKernelNodeSetParams", 10010, (void *to), (to))
EXECUTABLE_EDIT_HOOK(cuGraphExecKernelNodeSetParams_v2, "cuGraphExecKernelNodeSetParams", 12000, (void *to), (to))
EXECUTABLE_EDIT_HOOK(cuGraphExecNodeSetParams, "cuGraphExecNodeSetParams", 12020, (void *to), (to))
EXECUTABLE_EDIT_HOOK(cuGraphExecMemcpyNodeSetParams, "cuGraphExecMemcpyNodeSetParams", 10020, (void *to, void *context),
                     (to, context))
EXECUTABLE_EDIT_HOOK(cuGraphExecMemsetNodeSetParams, "cuGraphExecMemsetNodeSetParams", 10020, (void *to, void *context),
                     (to, context))
EXECUTABLE_EDIT_HOOK(cuGraphNodeSetEnabled, "cuGraphNodeSetEnabled", 11060, (unsigned is_enabled), (is_enabled))

#define NODE_EDIT_HOOK(name, base_name, since)                       \
  HOOK(name, base_name, since, (void *node, void *to), (node, to)) { \
    edited_up_to = latest_capture;                                   \
    return real(node, to);                                           \
  }

NODE_EDIT_HOOK(cuGraphKernelNodeSetParams, "cuGraphKernelNodeSetParams", 10000)
NODE_EDIT_HOOK(cuGraphKernelNodeSetParams_v2, "cuGraphKernelNodeSetParams", 12000)
NODE_EDIT_HOOK(cuGraphMemcpyNodeSetParams, "cuGraphMemcpyNodeSetParams", 10000)
NODE_EDIT_HOOK(cuGraphMemsetNodeSetParams, "cuGraphMemsetNodeSetParams", 10000)
NODE_EDIT_HOOK(cuGraphNodeSetParams, "cuGraphNodeSetParams", 12020)

STREAM_HOOK(cuGraphLaunch, _ptsz, "cuGraphLaunch", 10000, (CUgraphExec executable, CUstream stream),
            (executable, stream)) {
  uint64_t origin = origin_of(executable);
  struct fl_graph_launch launch = {
      event_on_stream(FL_GRAPH_LAUNCH, origin & EDITED ? FL_EDITED : 0, stream_of(stream, per_thread)),
      (uintptr_t)executable, (uint32_t)origin, capture_event_count((uint32_t)origin)};
  return RECORDED(event_write(&launch.event, sizeof launch), real(executable, stream));
}
