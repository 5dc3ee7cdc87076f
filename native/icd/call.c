// Sends a call and, unless it may be posted, does what the server asks until the result arrives.
// The lock is never held while waiting, so a blocked call stops no other thread, and a callback
// may call in again.
#include "icd.h"

#include <stdlib.h>

enum { LARGEST_BODY_IN_RING = LAYOUT_RING_BYTES / 8 };

static uint32_t take_mailbox(Connection *connection) {
  if (connection->free_mailbox_count) return connection->free_mailboxes[--connection->free_mailbox_count];
  uint32_t unused = LAYOUT_FIRST_CALL_MAILBOX + connection->used_mailboxes;
  if (unused == LAYOUT_MAILBOX_COUNT) return LAYOUT_NO_MAILBOX;
  connection->used_mailboxes++;
  return unused;
}

bool send_done(Connection *connection, uint32_t mailbox) {
  // The connection is lost in the child of a callback that forked, too.
  if (connection->lost) return false;
  pthread_mutex_lock(&connection->lock);
  bool sent = send_request(connection, (RequestHeader){.opcode = OPCODE_DONE, .mailbox = mailbox}, NULL, 0);
  pthread_mutex_unlock(&connection->lock);
  return sent;
}

// Carries out batches of actions until one returns `call`, or the server is lost. The library's own
// threads have no call.
void serve_mailbox(Connection *connection, uint32_t mailbox, Call *call) {
  for (;;) {
    size_t size;
    void *to_free;
    const uint64_t *batch = receive_batch(connection, mailbox, call != NULL, &size, &to_free);
    if (!batch) return;
    bool returned = run_actions(connection, call, batch, size);
    free(to_free);
    if (returned || !send_done(connection, mailbox)) return;
  }
}

// The functions from here to `deliver` are called with the lock held, and return with it held.

static void raise_barrier(Connection *connection) {
  connection->barrier = connection->ring_head;
  connection->has_barrier = true;
  connection->latest_replay.queue = 0;
}

// For a call that starts no work, so that the server can sleep on.
static bool post_quietly(Connection *connection, Call *call) {
  if (queue_request(connection, call->header, call->body, call->size)) call->status = CL_SUCCESS;
  return true;
}

static bool post_work(Connection *connection, Call *call) {
  post_deferred_arguments(connection);
  if (send_request(connection, call->header, call->body, call->size)) call->status = CL_SUCCESS;
  raise_barrier(connection);
  return true;
}

static void send_and_wait(Connection *connection, Call *call) {
  uint32_t mailbox = take_mailbox(connection);
  if (mailbox == LAYOUT_NO_MAILBOX) return;
  call->header.mailbox = mailbox;
  atomic_store_explicit(&mailbox_at(connection, mailbox)->awaited_job, 0, memory_order_relaxed);
  call->header.is_from_callback_thread = pthread_equal(pthread_self(), connection->callback_thread);

  post_deferred_arguments(connection);
  bool sent;
  if (call->size <= LARGEST_BODY_IN_RING) {
    sent = send_request(connection, call->header, call->body, call->size);
  } else {
    call->header.spilled_size = (uint32_t)call->size;
    sent = spill(connection, mailbox, call->body, call->size) && send_request(connection, call->header, NULL, 0);
  }
  if (sent) {
    raise_barrier(connection);
    uint32_t own_barrier = connection->barrier;
    pthread_mutex_unlock(&connection->lock);
    serve_mailbox(connection, mailbox, call);
    pthread_mutex_lock(&connection->lock);
    if (connection->barrier == own_barrier) connection->has_barrier = false;
  }
  connection->free_mailboxes[connection->free_mailbox_count++] = (uint16_t)mailbox;
}

// A launch that cannot be replayed is posted, but now and then it waits. That lets the server catch up, or prepare it.
static bool post_launch(Connection *connection, Call *call) {
  if (call->size > LARGEST_BODY_IN_RING) return false;
  make_launch_keys(connection, call);
  CacheEntry *entry = find_in_cache(connection, &call->keys[KEY_EXACT]);
  if (!entry) {
    if (recurs(connection, &call->keys[KEY_EXACT])) call->header.cache_id = CACHE_ID_WANTS_EXACT;
    else entry = find_in_cache(connection, &call->keys[KEY_GENERAL]);
    if (!entry || !entry->posts_left) return false;
    entry->posts_left--;
    return post_work(connection, call);
  }

  call->header.cache_id = entry->id;
  PreparedLaunch *prepared = find_prepared_launch(connection, entry);
  if (prepared && may_replay(connection, prepared)) {
    if (replay(connection, call, prepared)) call->status = CL_SUCCESS;
    return true;
  }
  if (entry->posts_left) {
    entry->posts_left--;
    return post_work(connection, call);
  }
  entry->posts_left = LAYOUT_POSTS_BETWEEN_WAITS;
  if (!prepared) call->header.prepared = LAYOUT_WANTS_PREPARED;
  return false;
}

// The general key of such a request leaves out the value: the contents of its last bytes, or else its last word.
static bool post_argument(Connection *connection, Call *call) {
  size_t words = call->size / 8, before_value = call->last_contents ? call->last_contents / 8 : words - 1;
  const CacheEntry *entry = find_by_class(connection, call, KEY_GENERAL, before_value);
  if (!entry) entry = find_by_class(connection, call, KEY_EXACT, words);
  if (!entry || call->size > LARGEST_BODY_IN_RING) return false;
  call->header.cache_id = entry->id;
  store_argument(connection, call, payload_of(entry));
  if (!defer_argument(connection, call)) return post_quietly(connection, call);
  call->status = CL_SUCCESS;
  return true;
}

// The entry's payload says whether the host's last reference may go this way too.
static bool post_release(Connection *connection, Call *call) {
  const CacheEntry *entry = find_by_class(connection, call, KEY_GENERAL, 1);
  const Cell *cell = cell_of(connection, call->small[0]);
  if (!entry) return false;
  if (!cell || cell->references > 1) return post_quietly(connection, call);
  if (!*(const bool *)payload_of(entry)) return false;
  post_deferred_arguments(connection);
  // The server is woken, since it may have much memory to give back.
  if (send_request(connection, call->header, call->body, call->size)) call->status = CL_SUCCESS;
  return true;
}

static bool holds_event(const Connection *connection, uint64_t handle) {
  const Cell *cell = cell_of(connection, handle);
  return cell && is_event_cell(connection, cell) && cell->references;
}

static bool succeed_if(bool is_done, Call *call) {
  if (is_done) call->status = CL_SUCCESS;
  return is_done;
}

// Says whether the call is over. If not, it has to wait for the server.
static bool finish_without_server(Connection *connection, Call *call) {
  size_t words = call->size / 8;
  switch (call->kind) {
  case CALL_RETAINS_EVENT:
  case CALL_RELEASES_EVENT: return holds_event(connection, call->small[0]) && post_quietly(connection, call);
  case CALL_RETAINS:
  case CALL_CACHED: return find_by_class(connection, call, KEY_GENERAL, words) && post_quietly(connection, call);
  case CALL_RELEASES: return post_release(connection, call);
  case CALL_ADDS_CALLBACK: return find_by_class(connection, call, KEY_GENERAL, words - 1) && post_work(connection, call);
  case CALL_SETS_ARGUMENT: return post_argument(connection, call);
  case CALL_LAUNCHES: return post_launch(connection, call);
  case CALL_QUERIES: return succeed_if(answer_from_cache(connection, call), call);
  case CALL_WAITS_FOR_QUEUE:
  case CALL_WAITS_FOR_EVENTS: return succeed_if(wait_for_replay(connection, call), call);
  case CALL_SYNCHRONOUS:
  case CALL_ALLOCATES:
  case CALL_FREES:
  case CALL_CLONES: break;
  }
  return false;
}

static void deliver(Connection *connection, Call *call) {
  call->header.mailbox = LAYOUT_NO_MAILBOX;
  // A posted call cannot fail, so of those only a launch needs its stack.
  if (call->kind == CALL_LAUNCHES) attach_host_stack(connection, call);
  if (!finish_without_server(connection, call)) {
    if (call->kind != CALL_LAUNCHES) attach_host_stack(connection, call);
    send_and_wait(connection, call);
  }
  if (call->status != CL_SUCCESS) return;
  if (call->kind == CALL_CLONES) copy_arguments(connection, (uintptr_t)call->value, call->small[0]);
  bool retains = call->kind == CALL_RETAINS || call->kind == CALL_RETAINS_EVENT;
  bool releases = call->kind == CALL_RELEASES || call->kind == CALL_RELEASES_EVENT;
  if (retains || releases) count_reference(cell_of(connection, call->small[0]), retains);
}

static cl_int exchange(Call *call) {
  // A forked child's destructors release what the parent made. That needs no server of its own.
  bool releases = call->kind == CALL_RELEASES || call->kind == CALL_RELEASES_EVENT || call->kind == CALL_FREES;
  if (releases && has_only_inherited_objects()) return CL_SUCCESS;

  Connection *connection = get_connection();
  if (!connection || connection->lost) return CL_OUT_OF_RESOURCES;
  call->status = CL_OUT_OF_RESOURCES;

  pthread_mutex_lock(&connection->lock);
  Cell *event = call->header.event = call->event_out ? allocate_event(connection, *(uint64_t *)call->body) : NULL;
  if (call->event_out && !event) call->status = CL_OUT_OF_HOST_MEMORY;
  else deliver(connection, call);

  if (event && call->status == CL_SUCCESS) {
    event->references = 1;
    *call->event_out = (cl_event)event;
  } else if (event) {
    event->class = 0;
  }
  pthread_mutex_unlock(&connection->lock);
  return call->status;
}

cl_int finish_call(Call *call) {
  if (!call->body) return CL_OUT_OF_HOST_MEMORY;
  cl_int status = exchange(call);
  if (call->body != (char *)call->small) free(call->body);
  return status;
}

void *finish_call_with_value(Call *call, cl_int *errcode_ret) {
  cl_int status = finish_call(call);
  if (errcode_ret) *errcode_ret = status;
  return call->value;
}
