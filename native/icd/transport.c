// The host's end of the ring of requests and of the mailboxes. A thread that waits first spins, running what jobs
// it may, and then sleeps on a futex.
#include "icd.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
  SPIN_NANOSECONDS = 100 * 1000,
  // Short beside the time that the server needs for a full ring.
  FULL_RING_NAP_NANOSECONDS = 200 * 1000,
  // How long a sleeping call may take to notice that the server has died.
  SERVER_CHECK_NANOSECONDS = 100 * 1000 * 1000,
  // The next synchronous call has to wait until the server has read all that was queued while it slept.
  MAX_BACKLOG_BYTES = 16 * 1024,
};

static bool wait_for_room(Connection *connection, uint32_t size) {
  while (connection->ring_head - connection->known_ring_tail > LAYOUT_RING_BYTES - size) {
    uint32_t tail = *control_word(connection, LAYOUT_RING_TAIL_OFFSET);
    if (tail == connection->known_ring_tail) {
      if (!check_server(connection)) return false;
      nanosleep(&(struct timespec){.tv_nsec = FULL_RING_NAP_NANOSECONDS}, NULL);
    }
    connection->known_ring_tail = tail;
  }
  return true;
}

static char *claim(Connection *connection, uint32_t size) {
  char *place = connection->control + LAYOUT_RING_OFFSET + connection->ring_head % LAYOUT_RING_BYTES;
  connection->ring_head += size;
  return place;
}

// These three fail only if the server is lost.
bool wake_server(Connection *connection) {
  _Atomic uint32_t *asleep = control_word(connection, LAYOUT_SERVER_ASLEEP_OFFSET);
  if (!*asleep || !atomic_exchange(asleep, 0)) return true;
  return send(connection->socket_fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0 || check_server(connection);
}

// Needs the lock. The server is left asleep, unless it has fallen far behind.
bool queue_request(Connection *connection, RequestHeader header, const void *body, size_t size) {
  header.size = (uint32_t)(sizeof header + size);
  uint32_t before_end = LAYOUT_RING_BYTES - connection->ring_head % LAYOUT_RING_BYTES;
  uint32_t skipped = before_end < header.size ? before_end : 0;
  if (!wait_for_room(connection, skipped + header.size)) return false;

  if (skipped) {
    const uint32_t marker[] = {skipped, OPCODE_SKIP_TO_START};
    memcpy(claim(connection, skipped), marker, sizeof marker);
  }
  char *place = claim(connection, header.size);
  memcpy(place, &header, sizeof header);
  if (size) memcpy(place + sizeof header, body, size);
  atomic_store_explicit(control_word(connection, LAYOUT_HOST_CORE_OFFSET), os_current_core(), memory_order_relaxed);
  *control_word(connection, LAYOUT_RING_HEAD_OFFSET) = connection->ring_head;

  if (connection->ring_head - connection->known_ring_tail < MAX_BACKLOG_BYTES) return true;
  connection->known_ring_tail = *control_word(connection, LAYOUT_RING_TAIL_OFFSET);
  return connection->ring_head - connection->known_ring_tail < MAX_BACKLOG_BYTES || wake_server(connection);
}

// Needs the lock.
bool send_request(Connection *connection, RequestHeader header, const void *body, size_t size) {
  return queue_request(connection, header, body, size) && wake_server(connection);
}

static off_t spill_offset(uint32_t mailbox) { return LAYOUT_SPILL_OFFSET + (off_t)mailbox * LAYOUT_SPILL_BYTES; }

bool spill(Connection *connection, uint32_t mailbox, const char *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pwrite(connection->memory_fd, bytes + done, size - done, spill_offset(mailbox) + (off_t)done);
    if (count > 0) done += (size_t)count;
    else if (errno != EINTR) return false;
  }
  return true;
}

static void *unspill(Connection *connection, uint32_t mailbox, size_t size) {
  char *bytes = malloc(size);
  for (size_t done = 0; bytes && done < size;) {
    ssize_t count = pread(connection->memory_fd, bytes + done, size - done, spill_offset(mailbox) + (off_t)done);
    if (count > 0) {
      done += (size_t)count;
    } else if (count == 0 || errno != EINTR) {
      free(bytes);
      bytes = NULL;
    }
  }
  os_punch_hole(connection->memory_fd, spill_offset(mailbox), LAYOUT_SPILL_BYTES);
  return bytes;
}

static bool help(Guest *guest, const Mailbox *mailbox) {
  uint64_t awaited = mailbox->awaited_job;
  return pool_help(guest, awaited ? &(uint32_t){(uint32_t)awaited} : NULL);
}

// On a loaded machine a yield may give some other program a whole time slice, so it is only for when the server or
// a worker may be waiting for this core. False when it is time to sleep instead.
static bool spin_once(const Connection *connection, int64_t idle_since) {
  uint32_t server_core = *control_word(connection, LAYOUT_SERVER_CORE_OFFSET);
  bool has_jobs = connection->jobs->completed != connection->jobs->submitted;
  if (!server_core || server_core == os_current_core() || has_jobs || connection->used_mailboxes > 1) sched_yield();
  else os_pause();
  if (*control_word(connection, LAYOUT_KEEP_SPINNING_OFFSET) && !connection->lost) return true;
  return os_now() - idle_since < SPIN_NANOSECONDS;
}

static void spin_until_full(Connection *connection, const Mailbox *mailbox) {
  Guest guest = pool_enter(connection->pool);
  for (int64_t idle_since = os_now();;) {
    bool is_full = mailbox->state == MAILBOX_FULL;
    // Even with the answer here: the call may have been a short launch, which the server has left to this thread.
    bool has_helped = help(&guest, mailbox);
    if (has_helped) idle_since = os_now();
    if (is_full || (!has_helped && !spin_once(connection, idle_since))) break;
  }
  pool_leave(&guest);
}

// Only calls spin, and only they watch the server, so that an idle program's threads never wake.
static bool wait_until_full(Connection *connection, Mailbox *mailbox, bool is_call) {
  if (is_call) spin_until_full(connection, mailbox);
  atomic_compare_exchange_strong(&mailbox->state, &(uint32_t){MAILBOX_EMPTY}, MAILBOX_SLEEPING);
  while (mailbox->state != MAILBOX_FULL) {
    os_wait(&mailbox->state, MAILBOX_SLEEPING, is_call ? SERVER_CHECK_NANOSECONDS : OS_FOREVER);
    if (mailbox->state != MAILBOX_FULL && !check_server(connection)) return false;
  }
  return true;
}

// The batch stays valid until the thread sends DONE. NULL if none will come.
const uint64_t *receive_batch(Connection *connection, uint32_t mailbox, bool is_call, size_t *size, void **to_free) {
  Mailbox *own = mailbox_at(connection, mailbox);
  if (!wait_until_full(connection, own, is_call)) return NULL;
  atomic_store_explicit(&own->state, MAILBOX_EMPTY, memory_order_relaxed);

  *size = own->size;
  *to_free = NULL;
  if (*size <= LAYOUT_MAILBOX_BYTES - sizeof *own) return own->words;
  *to_free = unspill(connection, mailbox, *size);
  // The server would wait for ever for this batch to be carried out.
  if (!*to_free) connection->lost = true;
  return *to_free;
}
