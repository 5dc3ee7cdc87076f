// The parts of the ICD library, as they see each other. The library holds no OpenCL logic: the
// generated entry points copy their arguments into a request, and the server's answer says which
// bytes to move and which callbacks to run. src/icd/protocol.ts describes the shared memory.
#pragma once

#include "cleat-cl.h"
#include "protocol.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

_Static_assert(sizeof(void *) == 8, "Cleat's ICD is for 64-bit programs");

enum { CL_PLATFORM_NOT_FOUND_KHR = -1001 };

#define EXPORTED __attribute__((visibility("default")))

typedef void (*Function)(void);

// What a handle points to.
typedef struct {
  const Function *dispatch;
  _Atomic uint32_t in_use;
  // Of an event: how many references the host is known to have. It may have more.
  uint32_t references;
} Cell;
_Static_assert(sizeof(Cell) == LAYOUT_CELL_BYTES, "the server reads cells too");

typedef struct {
  uint32_t size, opcode, mailbox, spilled_size;
  // For the event that the call creates.
  Cell *event;
  uint32_t is_from_callback_thread;
  // The number of the promise that covers the call, or 0.
  uint32_t promise;
  // The hash of the host's stack, or 0.
  uint64_t stack;
} RequestHeader;
_Static_assert(sizeof(RequestHeader) == LAYOUT_REQUEST_HEADER_BYTES, "the server reads headers too");

// The start of a request that the server has promised to accept, while an epoch lasts. The promise's
// number, modulo LAYOUT_EPOCH_COUNT, says which epoch.
typedef struct {
  uint32_t opcode, size, promise, epoch;
  uint64_t words[18];
} Shape;

enum { SHAPE_COUNT = 1024 };

typedef struct {
  char *control;
  int memory_fd, socket_fd;
  pthread_t callback_thread;
  atomic_bool lost;
  _Atomic int64_t crowded_until, crowded_period;

  // Guards the rest, the ring's head and the reference counts in cells.
  pthread_mutex_t lock;
  uint32_t ring_head, known_ring_tail;
  _Atomic uint32_t used_mailboxes;
  uint32_t free_mailbox_count;
  uint16_t free_mailboxes[LAYOUT_MAILBOX_COUNT];
  uint32_t next_event, event_capacity, busy_events_seen;
  Shape shapes[SHAPE_COUNT];
} Connection;

// How a call may do without the server's answer.
typedef enum {
  CALL_WAITS,
  CALL_WAITS_BY_SHAPE,
  CALL_RELEASES,
  CALL_POSTS_SHAPE,
  CALL_RETAINS_EVENT,
  CALL_RELEASES_EVENT,
} CallKind;

typedef struct {
  RequestHeader header;
  CallKind kind;
  // The arguments: `small`, until they outgrow it. NULL if memory ran out.
  char *body;
  size_t size, capacity;
  // Where the contents of the last bytes start.
  size_t last_contents;
  cl_event *event_out;
  cl_int status;
  void *value;
  uint64_t small[48];
} Call;

static inline size_t padded(size_t size) { return (size + 7) & ~(size_t)7; }

static inline _Atomic uint32_t *control_word(const Connection *connection, size_t offset) {
  return (_Atomic uint32_t *)(connection->control + offset);
}

// entry-points.c, which is generated
extern const Function dispatch_table[];
typedef struct {
  const char *name;
  Function function;
} NamedFunction;
extern const NamedFunction extension_functions[];
__typeof__(clSetEventCallback) send_clSetEventCallback;

// arguments.c
void begin_call(Call *call, uint32_t opcode, CallKind kind);
void put_word(Call *call, uint64_t word);
void put_bytes(Call *call, const void *bytes, size_t size);
void put_string(Call *call, const char *text);
void put_strings(Call *call, cl_uint count, const char **strings, const size_t *lengths);
void put_binaries(Call *call, cl_uint count, const unsigned char **binaries, const size_t *lengths);
void put_properties(Call *call, const void *properties);
void put_partition(Call *call, const intptr_t *properties);
void put_directory(Call *call);
size_t fill_color_size(cl_mem image);

// call.c
cl_int finish_call(Call *call);
void *finish_call_with_value(Call *call, cl_int *errcode_ret);
void serve_mailbox(Connection *connection, uint32_t mailbox, Call *call);

// actions.c
bool run_actions(Connection *connection, Call *call, const uint64_t *words, size_t size);

// transport.c
bool send_request(Connection *connection, RequestHeader header, const void *body, size_t size);
const uint64_t *receive_batch(Connection *connection, uint32_t mailbox, bool is_call, size_t *size, void **to_free);
bool spill(Connection *connection, uint32_t mailbox, const char *bytes, size_t size);

// posting.c
Cell *allocate_event(Connection *connection);
bool may_post(Connection *connection, Call *call);
void remember_shape(Connection *connection, const Call *call, uint32_t size, uint32_t promise, uint32_t epoch);

// connection.c
extern Cell root_cells[LAYOUT_ROOT_COUNT];
Connection *get_connection(void);
void start_native_kernel_thread(Connection *connection, uint32_t mailbox);
bool has_only_inherited_objects(void);
bool check_server(Connection *connection);

// exit-hook.c
void watch_host_for_tools(Connection *connection);

// host-stack.c
void enable_host_stacks(void);
void attach_host_stack(Connection *connection, Call *call, bool is_posted);

// failure-flags.c
void note_own_failure(void);

// server-watch.c
void *watch_server(void *connection);

// spawn.c
int spawn_server(const int descriptors[3], char *const arguments[]);
