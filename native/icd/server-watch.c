// Notices when the server dies, so that calls fail from then on, posted ones too. A program may be
// waiting for an event's callback and not in any call, so the library keeps a list of the callbacks
// that are pending, and runs them with an error in the server's place.
#include "icd.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

typedef void (*EventCallback)(cl_event, cl_int, void *);

typedef struct Entry {
  struct Entry *previous, *next;
  cl_event event;
  EventCallback function;
  void *user_data;
  // Whoever clears it must run the callback.
  atomic_bool is_pending;
  // At first two: the call that registers it, and the server.
  int references;
} Entry;

// Guards the ring of entries, which is oldest first, and their references.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry ring = {.previous = &ring, .next = &ring};

static void lock_ring(void) { pthread_mutex_lock(&lock); }
static void unlock_ring(void) { pthread_mutex_unlock(&lock); }

static bool take(Entry *entry) { return atomic_exchange(&entry->is_pending, false); }

static void release_entry(Entry *entry) {
  lock_ring();
  if (--entry->references == 0) {
    entry->previous->next = entry->next;
    entry->next->previous = entry->previous;
    free(entry);
  }
  unlock_ring();
}

static void run_entry(cl_event event, cl_int status, void *argument) {
  Entry *entry = argument;
  if (take(entry)) entry->function(event, status, entry->user_data);
  release_entry(entry);
}

cl_int clSetEventCallback(cl_event event, cl_int callback_type, EventCallback pfn_notify, void *user_data) {
  if (!pfn_notify) return send_clSetEventCallback(event, callback_type, NULL, user_data);
  Entry *entry = malloc(sizeof *entry);
  if (!entry) return CL_OUT_OF_HOST_MEMORY;
  lock_ring();
  *entry = (Entry){ring.previous, &ring, event, pfn_notify, user_data, true, 2};
  ring.previous->next = entry;
  ring.previous = entry;
  unlock_ring();

  cl_int status = send_clSetEventCallback(event, callback_type, run_entry, entry);
  // A server that refuses the callback does not hold it. One that died in the call may have sent it.
  if (status != CL_SUCCESS && status != CL_OUT_OF_RESOURCES) release_entry(entry);
  if (status != CL_SUCCESS && !take(entry)) status = CL_SUCCESS;
  release_entry(entry);
  return status;
}

static void fail_pending_callbacks(void) {
  lock_ring();
  for (Entry *entry = ring.next; entry != &ring; entry = entry->next) {
    // Never released, so that the entry stays in the list while the lock is free.
    entry->references++;
    unlock_ring();
    if (take(entry)) entry->function(entry->event, CL_OUT_OF_RESOURCES, entry->user_data);
    lock_ring();
  }
  unlock_ring();
}

void *watch_server(void *argument) {
  Connection *connection = argument;
  while (poll(&(struct pollfd){.fd = connection->socket_fd}, 1, -1) < 0 && errno == EINTR) continue;
  if (check_server(connection)) return NULL;
  // A thread of the program may be running a kernel that never ends.
  pool_drain(connection->pool);
  fail_pending_callbacks();
  return NULL;
}

static void leave_callbacks_to_parent(void) {
  for (Entry *entry = ring.next; entry != &ring; entry = entry->next) entry->is_pending = false;
  unlock_ring();
}

__attribute__((constructor)) static void initialise(void) {
  pthread_atfork(lock_ring, unlock_ring, leave_callbacks_to_parent);
}
