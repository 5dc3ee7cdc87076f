// The ring is lock-free, since a driver in another process may die at any moment.
//
// No wake-up is lost because each side writes before it reads, in sequentially consistent order: whoever opens a
// job then looks at the counts of threads, and a thread that leaves a count then looks for an open job.
#include "ring.h"

#include <limits.h>
#include <string.h>

#define ASSERT_OFFSET(type, field, offset) _Static_assert(offsetof(type, field) == offset, "the driver reads " #field)
ASSERT_OFFSET(Ring, submitted, RING_SUBMITTED_OFFSET);
ASSERT_OFFSET(Ring, completed, RING_COMPLETED_OFFSET);
ASSERT_OFFSET(Ring, retired, RING_RETIRED_OFFSET);
ASSERT_OFFSET(Ring, max_threads, RING_MAX_THREADS_OFFSET);
ASSERT_OFFSET(Ring, wants_report, RING_WANTS_REPORT_OFFSET);
ASSERT_OFFSET(Ring, report_at, RING_REPORT_AT_OFFSET);
ASSERT_OFFSET(Ring, report_microseconds, RING_REPORT_MICROSECONDS_OFFSET);
ASSERT_OFFSET(Ring, has_report, RING_HAS_REPORT_OFFSET);
ASSERT_OFFSET(Ring, slots, RING_SLOTS_OFFSET);
ASSERT_OFFSET(Ring, staging, RING_STAGING_OFFSET);
ASSERT_OFFSET(Slot, submit_time, SLOT_SUBMIT_TIME_OFFSET);
ASSERT_OFFSET(Slot, start_time, SLOT_START_TIME_OFFSET);
ASSERT_OFFSET(Slot, end_time, SLOT_END_TIME_OFFSET);
ASSERT_OFFSET(Slot, failure, SLOT_FAILURE_OFFSET);
_Static_assert(sizeof(Job) == SLOT_JOB_BYTES && sizeof(Slot) == RING_SLOT_BYTES && sizeof(Ring) == RING_BYTES,
               "the driver knows these sizes");

#define STORE_RELAXED(field, value) atomic_store_explicit(&(field), (uint32_t)(value), memory_order_relaxed)

static uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint32_t count_units(const Job *job) { return (uint32_t)divide_up(job->groups, job->groups_per_unit); }

uint32_t ring_submit(Ring *ring, const Job *job, const void *block) {
  uint32_t number = ring->submitted++;
  Slot *slot = ring_slot(ring, number);
  slot->job = *job;
  memcpy(slot->block, block, job->block_bytes);
  slot->submit_time = os_now();
  STORE_RELAXED(slot->failure, job->flags / JOB_FLAG_FAILED);
  STORE_RELAXED(slot->unfinished_units, count_units(job));
  STORE_RELAXED(slot->threads, job->threads);
  STORE_RELAXED(slot->min_chunk, job->min_chunk);
  STORE_RELAXED(slot->max_chunk, job->max_chunk);
  STORE_RELAXED(slot->stack_bytes, job->stack_bytes);
  STORE_RELAXED(slot->is_short, job->flags & JOB_FLAG_SHORT);
  slot->cursor = (uint64_t)number << 32 | count_units(job);
  if (ring->completed == number) ring_wake_workers(ring, true);
  return number;
}

static uint32_t units_left(uint64_t cursor, uint32_t number) { return cursor >> 32 == number ? (uint32_t)cursor : 0; }

Slot *ring_find_work(Ring *ring, uint32_t *number) {
  *number = ring->completed;
  Slot *slot = ring_slot(ring, *number);
  return units_left(slot->cursor, *number) ? slot : NULL;
}

bool ring_claim(Ring *ring, uint32_t number, Chunk *chunk) {
  Slot *slot = ring_slot(ring, number);
  uint64_t cursor = slot->cursor;
  uint32_t left, units;
  do {
    left = units_left(cursor, number);
    if (!left) return false;
    // Chunks shrink as the job nears its end, so that the threads finish together.
    uint32_t guided = (uint32_t)smaller(divide_up(left, 2 * slot->threads), slot->max_chunk), least = slot->min_chunk;
    units = slot->failure ? left : (uint32_t)smaller(left, guided > least ? guided : least);
  } while (!atomic_compare_exchange_weak(&slot->cursor, &cursor, cursor - units));

  const Job *job = &slot->job;
  uint64_t skipped = (count_units(job) - left) * job->groups_per_unit;
  if (!skipped) slot->start_time = os_now();
  uint64_t groups = smaller(units * job->groups_per_unit, job->groups - skipped);
  *chunk = (Chunk){slot, number, units, job->first_group + skipped, groups};
  return true;
}

static bool has_run_long_unreported(Ring *ring, const Slot *slot) {
  uint32_t microseconds = (uint32_t)smaller((uint64_t)(slot->end_time - slot->start_time) / 1000, INT32_MAX);
  if (!(slot->job.flags & JOB_FLAG_REPLAYED) || !microseconds) return false;
  if ((ring->unreported_microseconds += microseconds) < ring->report_microseconds) return false;
  ring->unreported_microseconds = 0;
  return true;
}

bool ring_finish(Ring *ring, const Chunk *chunk, uint32_t failure) {
  Slot *slot = chunk->slot;
  if (failure) atomic_compare_exchange_strong(&slot->failure, &(uint32_t){FAILURE_NONE}, failure);
  if (atomic_fetch_sub(&slot->unfinished_units, chunk->units) != chunk->units) return false;

  slot->end_time = os_now();
  bool is_due = has_run_long_unreported(ring, slot) || slot->failure;
  if (slot->failure) ring->failures++;
  // From here on the slot may be reused.
  ring->completed = chunk->number + 1;
  if (ring->threads_awaiting_completion) os_wake(&ring->completed, INT_MAX);
  ring_wake_workers(ring, false);

  if (ring->wants_report && !is_before(chunk->number, ring->report_at)) {
    is_due |= atomic_exchange(&ring->wants_report, 0);
  }
  if (is_due) ring->has_report = true;
  return is_due;
}

void ring_wake_idle(Ring *ring, int32_t count) {
  count -= (int32_t)ring->spinning;
  if (count <= 0 || !ring->sleeping) return;
  ring->doorbell++;
  os_wake(&ring->doorbell, count);
}

void ring_wake_workers(Ring *ring, bool expects_guest) {
  uint32_t number;
  Slot *slot = ring_find_work(ring, &number);
  if (!slot || (slot->is_short && ring->has_guest)) return;
  uint32_t threads = slot->threads;
  ring_wake_idle(ring, (int32_t)(threads - (expects_guest && threads > 1 && !ring->active) - ring->active));
}

int64_t ring_call(Ring *ring, uint32_t operation, const uint64_t operands[3]) {
  RemoteCall *call = &ring->call;
  call->operation = operation;
  memcpy(call->operands, operands, sizeof call->operands);
  call->state = POOL_CALL_ASKED;
  os_wake(&call->state, 1);
  while (call->state == POOL_CALL_ASKED) os_wait(&call->state, POOL_CALL_ASKED, OS_FOREVER);
  return call->result;
}
