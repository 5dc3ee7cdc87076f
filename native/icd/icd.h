// The parts of the ICD library, as they see each other. The library holds no OpenCL logic: the
// generated entry points copy their arguments into a request, and the server's answer says which
// bytes to move and which callbacks to run. src/icd/protocol.ts describes the shared memory.
#pragma once

#include "../pool/pool.h"
#include "cleat-cl.h"
#include "protocol.h"

_Static_assert(sizeof(void *) == 8, "Cleat's ICD is for 64-bit programs");

enum { CL_PLATFORM_NOT_FOUND_KHR = -1001 };

#define EXPORTED __attribute__((visibility("default")))

typedef void (*Function)(void);

// What a handle points to.
typedef struct {
  const Function *dispatch;
  // See src/icd/server/calls/handles.ts. An event has its queue's, and 0 while its cell is free.
  _Atomic uint32_t class;
  // How many references the host is known to have. It may have more.
  uint16_t references;
  // Of a kernel: its argument block, counted from 1, plus LAYOUT_NEW_BLOCK until the library has emptied that.
  uint16_t block;
} Cell;
_Static_assert(sizeof(Cell) == LAYOUT_CELL_BYTES, "the server reads cells too");

typedef struct {
  uint32_t size, opcode, mailbox, spilled_size;
  // For the event that the call creates.
  Cell *event;
  uint32_t is_from_callback_thread;
  // The id of the entry of the validation cache that covers the call, or one of CACHE_ID_*.
  uint32_t cache_id;
  // For a launch: the prepared launch that the library has submitted for it, counted from 1, and its first job.
  // Otherwise 0, or LAYOUT_WANTS_PREPARED.
  uint32_t prepared, first_job;
  // The hash of the host's stack, or 0.
  uint64_t stack;
} RequestHeader;
_Static_assert(sizeof(RequestHeader) == LAYOUT_REQUEST_HEADER_BYTES, "the server reads headers too");

typedef struct {
  _Atomic uint32_t state;
  uint32_t size;
  // 0, or 2^32 plus the number of a job. The call cannot return before all earlier jobs are complete.
  _Atomic uint64_t awaited_job;
  uint64_t words[];
} Mailbox;
_Static_assert(sizeof(Mailbox) == LAYOUT_MAILBOX_HEADER_BYTES, "the server writes mailboxes");

enum { KEY_WORDS = 16, CACHE_SETS = 1024, CACHE_WAYS = 4, SEEN_COUNT = 4096, BLOCK_WORDS = SLOT_BLOCK_BYTES / 8 };

// What decides whether the server accepts a request. It is empty if the request cannot be cached.
typedef struct {
  uint32_t opcode, count;
  uint64_t words[KEY_WORDS];
} Key;

// One of KEY_*.
typedef uint32_t KeyKind;

// Says that the server accepts the requests that have this key.
typedef struct {
  // A payload follows its words, whose meaning depends on the kind of call.
  Key key;
  uint32_t payload_bytes;
  // It lasts as long as the epoch, or for ever if that is 0.
  uint32_t id, epoch;
  // For a launch: the newest of its prepared launches, counted from 1; and how often it may be posted without one.
  uint32_t prepared, posts_left;
} CacheEntry;

// The payload for a request that sets an argument: which of its bytes go where in the argument block, and whether
// they decide if a launch is valid.
typedef struct {
  uint32_t source, size, offset, decides_launch;
} ArgumentPlace;

// The arguments of a kernel, at their offsets in its launch block.
typedef uint64_t ArgumentBlock[BLOCK_WORDS];

typedef struct {
  ArgumentBlock block;
  uint32_t used_words;
  // A Zobrist hash of which arguments are set, and of those that decide if a launch is valid; and each one's term in it.
  uint64_t state, terms[LAYOUT_MAX_BLOCK_ARGUMENTS];
} KernelArguments;

// The jobs of a launch, which the library may submit again while the cache entry that leads here is valid.
typedef struct {
  uint32_t next, job_count;
  const uint64_t *arguments;
  // The ring's count of failures when it was made. After another failure, the server has something to say.
  uint32_t failures;
  // The time of its replays that the server has not heard of.
  int64_t unreported_nanoseconds;
  // The bits of the argument block in `guarded` must equal `expected`. Those in `patched` go into the launch blocks.
  ArgumentBlock guarded, expected, patched;
  struct {
    Job job;
    ArgumentBlock launch_block;
  } jobs[LAYOUT_MAX_PREPARED_JOBS];
} PreparedLaunch;

// A request that sets an argument, and that has not been posted yet.
typedef struct {
  // 0 if the place is free.
  uint32_t size;
  uint32_t opcode, cache_id;
  uint64_t words[12];
} DeferredArgument;

enum { DEFERRED_COUNT = 256 };

// The latest launch that the library has submitted, if no request that could change its queue has followed.
typedef struct {
  // 0 if there is none.
  uint64_t queue;
  const Cell *event;
  uint32_t end_job, failures;
} Replay;

typedef struct {
  char *control;
  Ring *jobs;
  Pool *pool;
  int memory_fd, socket_fd;
  pthread_t callback_thread;
  atomic_bool lost;

  // Guards the rest, the ring's head and the reference counts in cells.
  pthread_mutex_t lock;
  uint32_t ring_head, known_ring_tail;
  // The end of the latest request that may enqueue work, until the server is known to have served it.
  uint32_t barrier;
  bool has_barrier;
  Replay latest_replay;
  _Atomic uint32_t used_mailboxes;
  uint32_t free_mailbox_count;
  uint16_t free_mailboxes[LAYOUT_MAILBOX_COUNT];
  uint32_t next_event, event_capacity, busy_events_seen;
  CacheEntry cache[CACHE_SETS][CACHE_WAYS];
  uint32_t evictions, seen_launches[SEEN_COUNT];
  KernelArguments kernel_arguments[LAYOUT_ARGUMENT_BLOCK_COUNT];
  DeferredArgument deferred[DEFERRED_COUNT];
  uint32_t deferred_count;
  uint8_t deferred_places[DEFERRED_COUNT];
  PreparedLaunch prepared[LAYOUT_PREPARED_COUNT];
} Connection;

// `CallKind` in src/icd/table/entry.ts explains these.
typedef enum {
  CALL_SYNCHRONOUS,
  CALL_RETAINS,
  CALL_RELEASES,
  CALL_ALLOCATES,
  CALL_FREES,
  CALL_CLONES,
  CALL_ADDS_CALLBACK,
  CALL_CACHED,
  CALL_QUERIES,
  CALL_SETS_ARGUMENT,
  CALL_LAUNCHES,
  CALL_WAITS_FOR_QUEUE,
  CALL_WAITS_FOR_EVENTS,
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
  // Enough for any argument that fits an argument block.
  uint64_t small[BLOCK_WORDS];
  Key keys[2];
} Call;

static inline size_t padded(size_t size) { return (size + 7) & ~(size_t)7; }

static inline uint64_t mix(uint64_t hash, uint64_t word) { return (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15; }

static inline _Atomic uint32_t *control_word(const Connection *connection, size_t offset) {
  return (_Atomic uint32_t *)(connection->control + offset);
}

static inline Mailbox *mailbox_at(const Connection *connection, uint32_t index) {
  return (Mailbox *)(connection->control + LAYOUT_MAILBOXES_OFFSET + (size_t)index * LAYOUT_MAILBOX_BYTES);
}

// These read the operands of an action.
static inline uint64_t take_word(const uint64_t **next) { return *(*next)++; }

static inline const void *take_bytes(const uint64_t **next, size_t *size) {
  *size = take_word(next);
  const void *bytes = *next;
  *next += padded(*size) / 8;
  return bytes;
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
bool send_done(Connection *connection, uint32_t mailbox);
void serve_mailbox(Connection *connection, uint32_t mailbox, Call *call);

// actions.c
bool run_actions(Connection *connection, Call *call, const uint64_t *words, size_t size);

// transport.c
bool queue_request(Connection *connection, RequestHeader header, const void *body, size_t size);
bool send_request(Connection *connection, RequestHeader header, const void *body, size_t size);
bool wake_server(Connection *connection);
const uint64_t *receive_batch(Connection *connection, uint32_t mailbox, bool is_call, size_t *size, void **to_free);
bool spill(Connection *connection, uint32_t mailbox, const char *bytes, size_t size);

// cells.c
// NULL for a word that is no handle, or is that of the platform or a root device.
Cell *cell_of(const Connection *connection, uint64_t handle);
bool is_event_cell(const Connection *connection, const Cell *cell);
// Leaves a word that has no cell as it is. False if the handle has no class, or the host is not known to hold it.
bool replace_by_class(const Connection *connection, uint64_t *word);
void count_reference(Cell *cell, bool is_retain);
Cell *allocate_event(Connection *connection, uint64_t queue);

// validation-cache.c
uint32_t hash_key(const Key *key);
CacheEntry *find_in_cache(Connection *connection, const Key *key);
CacheEntry *find_by_class(Connection *connection, Call *call, KeyKind kind, size_t count);
const void *payload_of(const CacheEntry *entry);
bool answer_from_cache(Connection *connection, Call *call);
void add_to_cache(Connection *connection, const Call *call, const uint64_t **next);

// launch-keys.c
KernelArguments *arguments_of(Connection *connection, uint64_t kernel);
void store_argument(Connection *connection, const Call *call, const ArgumentPlace *place);
void copy_arguments(Connection *connection, uint64_t clone, uint64_t source);
void make_launch_keys(Connection *connection, Call *call);
bool recurs(Connection *connection, const Key *exact);

// deferred-arguments.c
bool defer_argument(Connection *connection, const Call *call);
void post_deferred_arguments(Connection *connection);

// replay.c
void add_prepared_launch(Connection *connection, const Call *call, const uint64_t **next);
PreparedLaunch *find_prepared_launch(Connection *connection, const CacheEntry *entry);
bool may_replay(Connection *connection, const PreparedLaunch *prepared);
bool replay(Connection *connection, Call *call, PreparedLaunch *prepared);
bool wait_for_replay(Connection *connection, const Call *call);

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
void attach_host_stack(Connection *connection, Call *call);

// failure-flags.c
void note_own_failure(void);

// server-watch.c
void *watch_server(void *connection);

// paths.c
extern char node_path[], server_path[], native_folder[];
