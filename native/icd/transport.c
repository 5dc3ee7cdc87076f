// The host's end of the ring and of the mailboxes. A thread that waits first spins, yielding if
// the server or another caller may be on the same core, and then sleeps on a futex. On a crowded machine a yield gives
// some other program a whole time slice, whereas a sleeper is woken at once; so after a yield has
// made an answer wait, threads do without for a while, and for longer if that soon happens again.
#include "icd.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  SPIN_NANOSECONDS = 100 * 1000,
  CROWDED_SPIN_NANOSECONDS = 10 * 1000,
  SLOW_YIELD_NANOSECONDS = 500 * 1000,
  SHORTEST_CROWDED_NANOSECONDS = 250 * 1000,
  LONGEST_CROWDED_NANOSECONDS = 128 * 1000 * 1000,
  // Short beside the time that the server needs for a full ring.
  FULL_RING_NAP_NANOSECONDS = 200 * 1000,
  // How long a sleeping call may take to notice that the server has died.
  SERVER_CHECK_NANOSECONDS = 100 * 1000 * 1000,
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

// Needs the lock. Fails only if the server is lost.
bool send_request(Connection *connection, RequestHeader header, const void *body, size_t size) {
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
  atomic_store_explicit(control_word(connection, LAYOUT_HOST_CORE_OFFSET), sched_getcpu(), memory_order_relaxed);
  *control_word(connection, LAYOUT_RING_HEAD_OFFSET) = connection->ring_head;

  _Atomic uint32_t *asleep = control_word(connection, LAYOUT_SERVER_ASLEEP_OFFSET);
  if (*asleep && atomic_exchange(asleep, 0)) {
    if (send(connection->socket_fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) < 0) return check_server(connection);
  }
  return true;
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
  fallocate(connection->memory_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, spill_offset(mailbox),
            LAYOUT_SPILL_BYTES);
  return bytes;
}

static int64_t now_nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void note_slow_yield(Connection *connection, int64_t start, int64_t end) {
  int64_t period = connection->crowded_period;
  if (start - connection->crowded_until > period) period = SHORTEST_CROWDED_NANOSECONDS;
  else if (period < LONGEST_CROWDED_NANOSECONDS) period *= 2;
  connection->crowded_period = period;
  connection->crowded_until = end + period;
}

static bool may_share_core(const Connection *connection) {
  uint32_t server_core = *control_word(connection, LAYOUT_SERVER_CORE_OFFSET);
  return server_core == LAYOUT_ANY_CORE || server_core == (uint32_t)sched_getcpu() || connection->used_mailboxes > 1;
}

static bool spin_until_full(Connection *connection, _Atomic uint32_t *state) {
  int64_t start = now_nanoseconds();
  bool is_crowded = start < connection->crowded_until;
  int64_t end = start + (is_crowded ? CROWDED_SPIN_NANOSECONDS : SPIN_NANOSECONDS);
  for (int64_t now = start; *state != MAILBOX_FULL;) {
    if (now > end && !*control_word(connection, LAYOUT_KEEP_SPINNING_OFFSET)) return false;
    bool yields = !is_crowded && may_share_core(connection);
    if (yields) sched_yield();
    int64_t before = now;
    now = now_nanoseconds();
    if (yields && now - before > SLOW_YIELD_NANOSECONDS && *state == MAILBOX_FULL) {
      note_slow_yield(connection, before, now);
    }
  }
  return true;
}

// Only calls watch the server, so that an idle program's threads never wake.
static bool wait_until_full(Connection *connection, _Atomic uint32_t *state, bool is_call) {
  if (spin_until_full(connection, state)) return true;
  *control_word(connection, LAYOUT_HOST_CORE_OFFSET) = LAYOUT_ANY_CORE;
  uint32_t empty = MAILBOX_EMPTY;
  atomic_compare_exchange_strong(state, &empty, MAILBOX_SLEEPING);
  while (*state != MAILBOX_FULL) {
    struct timespec timeout = {.tv_nsec = SERVER_CHECK_NANOSECONDS};
    syscall(SYS_futex, state, FUTEX_WAIT, MAILBOX_SLEEPING, is_call ? &timeout : NULL, NULL, 0);
    if (*state != MAILBOX_FULL && !check_server(connection)) return false;
  }
  return true;
}

// The batch stays valid until the thread sends DONE. NULL if none will come.
const uint64_t *receive_batch(Connection *connection, uint32_t mailbox, bool is_call, size_t *size, void **to_free) {
  size_t offset = LAYOUT_MAILBOXES_OFFSET + (size_t)mailbox * LAYOUT_MAILBOX_BYTES;
  _Atomic uint32_t *state = control_word(connection, offset);
  if (!wait_until_full(connection, state, is_call)) return NULL;
  atomic_store_explicit(state, MAILBOX_EMPTY, memory_order_relaxed);

  *size = *control_word(connection, offset + sizeof *state);
  *to_free = NULL;
  if (*size <= LAYOUT_MAILBOX_BYTES - LAYOUT_MAILBOX_HEADER_BYTES) {
    return (const uint64_t *)(connection->control + offset + LAYOUT_MAILBOX_HEADER_BYTES);
  }
  *to_free = unspill(connection, mailbox, *size);
  // The server would wait for ever for this batch to be carried out.
  if (!*to_free) connection->lost = true;
  return *to_free;
}
