// The layout of a record: the file in which the recorder keeps what one process asked of its GPUs.
//
// A record is named gpu-HOST-PID.flrec, so it has the same stem as its process's dump, gpu-HOST-PID.nvcudmp, and lies
// in the same folder. The header names the process too. Numbers are little-endian, no struct has hidden padding, and
// the number that starts each field's comment is the field's offset.
//
// The file is a header and six sections, 88 MiB in all however long the process runs. It is written through a shared
// mapping, and whatever makes data visible (a ring's head, a section's count, a buffer's address) is stored after that
// data. The file is therefore consistent at every instant, and stays readable whenever the process is killed.
//
// A reader skips entries of a kind that it does not know, and ignores flags and gaps that it does not know. The header
// is followed by zeros, so a section that a record lacks reads as empty. Any other change to this layout needs a new
// FL_VERSION.
#pragma once
#include <stdint.h>

#define FL_MAGIC "FLRECORD"
#define FL_EXTENSION ".flrec"
enum { FL_VERSION = 1 };

// ---- The header

enum fl_section_index {
  // Strings, frames, stacks, kernels and code, one entry after another from offset 8 up to `head`. Nothing is ever
  // removed.
  FL_DEFINITIONS,
  // An array of fl_buffer, `head` bytes long: the buffers that are live now, in no order. A slot whose address is 0 is
  // empty.
  FL_BUFFERS,
  // A ring buffer of the latest events. Their sequence numbers are consecutive.
  FL_EVENTS,
  // A ring for the events that a CUDA graph's replay depends on, which must be kept after FL_EVENTS has overwritten
  // them. It holds a copy of each event that was captured into a graph, and of the FL_FREE of each buffer that was live
  // during a capture. A copy has the sequence number of its original.
  FL_GRAPH_EVENTS,
  // A ring of fl_copied_bytes, for the copies of up to FL_MAX_SMALL_COPY.
  FL_COPIED_BYTES,
  // A second ring of fl_copied_bytes, for some of the larger copies, which would otherwise evict the small ones.
  FL_LARGE_COPIES,
  FL_SECTION_COUNT
};

// In a ring, `tail` and `head` count all the bytes ever written, and the entry at position p starts at
// `offset + p % capacity`. The entries from `tail` up to `head` are complete, oldest first. No entry wraps around: an
// FL_PADDING entry fills the end of the section instead. A ring has lost nothing while its `tail` is 0.
struct fl_section {
  uint64_t offset;    //  0: from the start of the file
  uint64_t capacity;  //  8: in bytes
  uint64_t tail;      // 16: always 0 in a section that is not a ring
  uint64_t head;      // 24
};

// A gap is something that could not be recorded. Each is a bit of fl_header.gaps.
enum fl_gap {
  // The recorder does not know this version or build of Python, so it records native stacks in place of Python's.
  FL_GAP_PYTHON = 1 << 0,
  // The driver cannot report a kernel's parameter layout (before CUDA 12.4), so some launches have no parameters.
  FL_GAP_PARAMETERS = 1 << 1,
  // The driver did not report the name of at least one kernel.
  FL_GAP_KERNEL_NAMES = 1 << 2,
  // PyTorch is loaded but has reported no tensor, so only the segments that hold its tensors are known.
  FL_GAP_TENSORS = 1 << 3,
  // This PyTorch's autograd nodes cannot be read, so events in a backward pass have no `backward`.
  FL_GAP_BACKWARD = 1 << 4,
  // FL_DEFINITIONS is full, so a stack or a kernel that was first seen after it filled up is recorded as 0.
  FL_GAP_DEFINITIONS_FULL = 1 << 5,
  // FL_BUFFERS was full at some time, so a live buffer may be missing from it.
  FL_GAP_BUFFERS_FULL = 1 << 6,
  // The program asked for a newer version of a driver function than the recorder knows, so calls to it are missing.
  FL_GAP_DRIVER_CALLS = 1 << 7,
  // The driver did not let the recorder choose whether a dump keeps memory.
  FL_GAP_DUMP_MEMORY = 1 << 8,
};

struct fl_header {
  char magic[8];               //   0: FL_MAGIC, with no terminator
  uint32_t version;            //   8
  uint32_t pid;                //  12
  uint32_t parent_pid;         //  16
  uint32_t gaps;               //  20: bits of fl_gap
  uint64_t started_ns;         //  24: when the record was made, since the Unix epoch
  uint32_t driver_version;     //  32: as 13000 for CUDA 13.0, or 0
  uint32_t python_version;     //  36: as 312 for 3.12, or 0 in a process without Python
  uint32_t host;               //  40: a string
  uint32_t program;            //  44: a string, the path of the executable
  uint32_t directory;          //  48: a string, the working directory, which relative paths start from
  uint32_t first_error;        //  52: the first CUresult that told the program of a GPU fault, or 0
  uint64_t first_error_after;  //  56: the sequence number of the latest event at that time
  struct fl_section sections[FL_SECTION_COUNT];  //  64
};

// Every entry of every section but FL_BUFFERS starts with this.
struct fl_entry {
  uint32_t size;   // 0: of the whole entry, a multiple of 8
  uint16_t kind;   // 4: an fl_kind
  uint16_t flags;  // 6: bits of fl_flag
};

enum fl_kind {
  FL_PADDING = 0,  // fl_entry alone

  FL_STRING = 1,        // fl_string
  FL_PYTHON_FRAME = 2,  // fl_python_frame
  FL_NATIVE_FRAME = 3,  // fl_native_frame
  FL_MODULE = 4,        // fl_module
  FL_STACK = 5,         // fl_stack
  FL_KERNEL = 6,        // fl_kernel
  FL_BACKWARD = 7,      // fl_backward
  FL_CODE = 8,          // fl_code

  FL_LAUNCH = 16,        // fl_launch
  FL_GRAPH_LAUNCH = 17,  // fl_graph_launch
  FL_ALLOCATE = 18,      // fl_buffer_event
  FL_FREE = 19,          // fl_buffer_event
  FL_COPY = 20,          // fl_copy
  FL_FILL = 21,          // fl_fill
  FL_EVENT_RECORD = 22,  // fl_marker: `stream` will signal the CUDA event `handle`
  FL_EVENT_WAIT = 23,    // fl_marker: `stream` waits for the latest FL_EVENT_RECORD of `handle` before this
  FL_VALUE_WRITE = 24,   // fl_value
  FL_VALUE_WAIT = 25,    // fl_value
  // The three FL_SYNC kinds mean that the host waits for the GPU, and it is still waiting while `result` is FL_PENDING.
  // A cuStreamQuery or cuEventQuery that found the work done is recorded as a wait too.
  FL_SYNC_STREAM = 26,    // fl_marker: for `stream`
  FL_SYNC_EVENT = 27,     // fl_marker: for the CUDA event `handle`
  FL_SYNC_DEVICE = 28,    // fl_marker: for all work on `device`
  FL_STREAM_CREATE = 29,  // fl_marker: `stream` is new, though its handle may be a reused one. See FL_NON_BLOCKING.
  FL_HOST_FUNCTION = 30,  // fl_marker: `stream` runs the host's function at `handle`, and waits for it
  // fl_marker: `stream` got work that may write memory which the record does not describe, such as a copy of a 3D
  // array.
  FL_OTHER_WORK = 31,
  FL_CONTEXT_END = 32,  // fl_marker: a context was destroyed, on `device` if that is known. An FL_FREE of each of its
                        // buffers follows.

  FL_BYTES = 48,  // fl_copied_bytes
};

enum fl_flag {
  // On a stack with no `caller`: its outer frames were dropped, because it reached the limit of 4,096 Python frames or
  // 64 native frames.
  FL_TRUNCATED = 1 << 0,
  // On a copy, a fill, an allocation or a free: the call was the asynchronous form, which takes effect in `stream`'s
  // order.
  FL_ASYNC = 1 << 1,
  // On FL_STREAM_CREATE: the stream does not synchronise with the legacy default stream.
  FL_NON_BLOCKING = 1 << 2,
  // On FL_GRAPH_LAUNCH: nodes were changed after the capture, so the captured parameters may be out of date.
  FL_EDITED = 1 << 3,
  // On a copy: the call declared its source, or its destination, to be host memory. With neither flag, only the
  // addresses show where the memory is.
  FL_FROM_HOST = 1 << 4,
  FL_TO_HOST = 1 << 5,
  // On a launch: it is cooperative.
  FL_COOPERATIVE = 1 << 6,
};

// ---- Definitions
// A definition is referred to by its offset within FL_DEFINITIONS, and 0 stands for none or unknown. A definition
// refers only to earlier ones. Equal definitions are stored once.

struct fl_string {
  struct fl_entry entry;
  uint32_t length;  //  8: in bytes
  char text[];      // 12: UTF-8 or the bytes of a path, with no terminator
};

struct fl_python_frame {
  struct fl_entry entry;
  uint32_t file;      //  8: a string, the code's co_filename
  uint32_t function;  // 12: a string, the code's co_name
  uint32_t line;      // 16: 0 if unknown
  uint32_t unused;    // 20
};

// An executable or a shared library.
struct fl_module {
  struct fl_entry entry;
  uint32_t path;  //  8: a string
  uint32_t
      build_id;  // 12: a string, the GNU build id in lower-case hex, or 0. It tells whether the file was rebuilt since.
};

struct fl_native_frame {
  struct fl_entry entry;
  uint32_t module;  //  8: 0 for code that is in no file
  uint32_t unused;  // 12
  // 16: the return address, as in the module's symbols and line table (the run-time address minus the load bias). The
  // call is the instruction before it, so look up `address - 1`.
  uint64_t address;
};

// A thread that is running Python code has a stack of Python frames. Any other thread has a stack of native frames,
// which starts at the caller of the driver. A thread in PyTorch's backward pass with no Python frames has no stack,
// only `backward`. A stack is stored as a linked list from its innermost frame outwards, so stacks share their outer
// frames.
struct fl_stack {
  struct fl_entry entry;
  uint32_t frame;   //  8
  uint32_t caller;  // 12: a stack, or 0 at the outermost frame
};

struct fl_parameter {
  uint32_t offset;  // 0: within fl_launch.parameters, and equally from the first parameter in the constant bank
  uint32_t size;    // 4
};

struct fl_kernel {
  struct fl_entry entry;
  uint32_t name;                     //  8: a string, mangled as in the cubin
  uint32_t count;                    // 12: 0 also when the driver cannot tell
  struct fl_parameter parameters[];  // 16
};

// The fatbin or cubin that the program gave the driver to load. If it is embedded in an executable or a library, only
// its location is stored. If it was generated or read at run time, as Triton's are, it is copied, up to 1 MiB each and
// 8 MiB in all.
struct fl_code {
  struct fl_entry entry;
  uint32_t module;   //  8: 0 for a copy
  uint32_t size;     // 12: of `bytes`, and 0 with a module
  uint64_t address;  // 16: of its first byte in the module, as in that module's section headers
  uint8_t bytes[];   // 24
};

// The node of PyTorch's autograd graph that a thread was evaluating.
struct fl_backward {
  struct fl_entry entry;
  uint32_t node;  //  8: a string, the mangled name of its C++ type, as N5torch8autograd9generated15GatherBackward0E
  uint32_t forward_stack;  // 12: the stack that made the node in the forward pass
};

// ---- Buffers
// Buffers nest: a tensor lies within an FL_DEVICE or FL_MAPPED segment, or has the very address of an FL_POOL buffer.
// To get the buffers that were live at an event, start from FL_BUFFERS and undo the later FL_ALLOCATE and FL_FREE
// events. A buffer is identified by its `sequence`.

enum fl_buffer_kind {
  FL_DEVICE = 1,    // cuMemAlloc, cuMemAllocPitch
  FL_MANAGED = 2,   // cuMemAllocManaged
  FL_POOL = 3,      // cuMemAllocAsync, cuMemAllocFromPoolAsync
  FL_MAPPED = 4,    // cuMemMap
  FL_PINNED = 5,    // cuMemHostAlloc, cuMemAllocHost, cuMemHostRegister: the host's memory, which kernels can reach
  FL_IMPORTED = 6,  // cuIpcOpenMemHandle: another process's memory
  FL_TENSOR = 7,    // a block of PyTorch's caching allocator
};

enum { FL_MAX_RANK = 6, FL_NO_SHAPE = 0xff };

struct fl_buffer {
  uint64_t address;   //  0
  uint64_t size;      //  8: as asked for, but a tensor's is that of its block, which is rounded up to 512 bytes or more
  uint64_t sequence;  // 16: of its FL_ALLOCATE
  uint32_t stack;     // 24: of its FL_ALLOCATE
  uint32_t backward;  // 28: of its FL_ALLOCATE
  uint8_t kind;       // 32: an fl_buffer_kind
  int8_t device;      // 33: the ordinal, or -1
  // 34: the number of dimensions in `shape`, or FL_NO_SHAPE. Only a tensor that was created with a shape has one, and
  // it is the shape at that time: views and later reshaping are not seen. Its elements fill the block from the start
  // without holes, in some order of the dimensions, so its true size is their number times the size of the type.
  uint8_t rank;
  // 35: with a shape, the c10::ScalarType: 0 uint8, 1 int8, 2 int16, 3 int32, 4 int64, 5 float16, 6 float32, 7 float64,
  // 8 complex32, 9 complex64, 10 complex128, 11 bool, 15 bfloat16. PyTorch has others.
  uint8_t element_type;
  uint32_t unused;              // 36
  uint32_t shape[FL_MAX_RANK];  // 40
};

// ---- Events
// An event that gives the GPU work, waits or frees is written before the driver is called, and gets its `result`
// afterwards. If that result is an error, the operation did not take place. An allocation, a query and the operations
// of a batch are written only once they have succeeded.

#define FL_PENDING UINT32_MAX

// The special values of `stream`. Any other value is a CUstream handle.
enum {
  FL_NO_STREAM = 0,
  FL_LEGACY_STREAM = 1,      // the default stream of `device`
  FL_PER_THREAD_STREAM = 2,  // the default stream of `thread` on `device`
};

struct fl_event {
  struct fl_entry entry;
  uint64_t sequence;  //  8: counts the events of the process from 1
  uint64_t stream;    // 16: FL_NO_STREAM for a tensor's allocation and free, whose stream PyTorch does not report
  // 24: 0 for work that is to run now. Otherwise the stream was being captured, the work did not run, and this is the
  // number of the capture. The work runs at each FL_GRAPH_LAUNCH that has this number as `replayed`.
  uint32_t capture;
  uint32_t stack;     // 28
  uint32_t backward;  // 32: an fl_backward, or 0 outside a backward pass
  uint32_t thread;    // 36: the system's id of the calling thread
  uint32_t result;    // 40: the CUresult, or FL_PENDING if the call has not returned
  int32_t device;     // 44: the ordinal of the thread's current device (for a buffer, of the buffer's), or -1
};

struct fl_launch {
  struct fl_event event;
  // 48: numbers this process's launches from 1, and is 0 for a launch that is captured into a graph. A dump's grid id
  // is close to this number, but is counted per context, and also counts the driver's own kernels and those of graphs.
  uint64_t ordinal;
  uint32_t kernel;          // 56
  uint32_t grid[3];         // 60
  uint32_t block[3];        // 72
  uint32_t shared_bytes;    // 84: dynamic shared memory
  uint32_t parameter_size;  // 88: 0 if they are unknown
  uint32_t code;            // 92: an fl_code in which to look for the kernel by its name
  // 96: laid out as the kernel receives them. The bytes between parameters are 0 here, and may be anything in a dump.
  uint8_t parameters[];
};

struct fl_graph_launch {
  struct fl_event event;
  uint64_t handle;  // 48: the CUgraphExec
  uint32_t
      replayed;    // 56: the number of the capture that it was made from, or 0 for a graph that was built node by node
  uint32_t count;  // 60: how many events that capture had. If FL_GRAPH_EVENTS has fewer, the others were overwritten.
};

// In an FL_FREE, `event` describes the call that freed the buffer, and `buffer` still describes its allocation.
struct fl_buffer_event {
  struct fl_event event;
  struct fl_buffer buffer;  // 48
};

// Copies `rows` runs of `size` bytes. A plain copy has one row, and pitches of 0.
struct fl_copy {
  struct fl_event event;
  uint64_t destination;        // 48
  uint64_t source;             // 56
  uint64_t size;               // 64
  uint64_t rows;               // 72
  uint64_t destination_pitch;  // 80
  uint64_t source_pitch;       // 88
};

// Sets `rows` runs of `size` bytes to a repeated value.
struct fl_fill {
  struct fl_event event;
  uint64_t destination;  // 48
  uint64_t size;         // 56
  uint64_t rows;         // 64
  uint64_t pitch;        // 72
  uint32_t value;        // 80
  uint32_t value_size;   // 84: 1, 2 or 4
};

struct fl_marker {
  struct fl_event event;
  uint64_t handle;  // 48: its meaning is given with each fl_kind
};

// cuStreamWriteValue, cuStreamWaitValue, or one such operation of cuStreamBatchMemOp.
struct fl_value {
  struct fl_event event;
  uint64_t address;     // 48
  uint64_t value;       // 56
  uint32_t value_size;  // 64: 4 or 8
  // 68: a wait ends when, for 0, (signed)(*address - value) >= 0; for 1, *address == value; for 2, *address & value is
  // not 0; for 3, ~(*address | value) is not 0. It is 0 in a write.
  uint32_t condition;
};

enum { FL_MAX_SMALL_COPY = 256 << 10, FL_MAX_LARGE_COPY = 4 << 20 };

// The bytes of a successful one-row copy from the host, if it had at most FL_MAX_LARGE_COPY bytes and was not captured
// into a graph. The recorder reads them as the call returns. An asynchronous copy from pinned memory reads its source
// later, so the GPU got different bytes if the program changed them in between.
struct fl_copied_bytes {
  struct fl_entry entry;
  uint64_t sequence;     //  8: of the FL_COPY, which FL_EVENTS may have lost by now
  uint64_t destination;  // 16
  uint64_t size;         // 24
  uint8_t bytes[];       // 32
};
