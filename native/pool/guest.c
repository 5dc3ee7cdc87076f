// Lets a thread of the host program run jobs while it waits. That saves waking a worker and being woken by it,
// which takes longer than many kernels do.
#include "internal.h"

#include <sched.h>

// After the first, a thread that waits yields, since the worker that it waits for may need its core.
enum { BUSY_NANOSECONDS = 10 * 1000, SPIN_NANOSECONDS = 100 * 1000 };

Guest pool_enter(Pool *pool) {
  bool is_guest = atomic_compare_exchange_strong(&pool->ring->has_guest, &(uint32_t){false}, true);
  return (Guest){is_guest ? pool : NULL, false};
}

void pool_leave(Guest *guest) {
  Pool *pool = guest->pool;
  if (!pool) return;
  trim_scratch(&pool->guest, KEPT_SCRATCH_BYTES);
  if (guest->is_active) pool->ring->active--;
  pool->ring->has_guest = false;
  ring_wake_workers(pool->ring, false);
  *guest = (Guest){0};
}

static bool can_run_here(uint64_t stack_bytes) {
  return os_stack_room() >= stack_bytes + POOL_STACK_RESERVE_BYTES && can_catch_faults();
}

// A worker makes way for the guest only after its current chunk, and a job for one thread must never have two.
static bool is_taken(const Guest *guest, const Slot *slot) {
  return slot->threads == 1 && guest->pool->ring->active > guest->is_active;
}

// The workers must no longer count on this thread. Gives false.
static bool step_aside(Guest *guest) {
  if (!guest->is_active) return false;
  guest->is_active = false;
  guest->pool->ring->active--;
  ring_wake_workers(guest->pool->ring, false);
  return false;
}

bool pool_help(Guest *guest, const uint32_t *awaited) {
  if (!guest->pool) return false;
  Ring *ring = guest->pool->ring;
  uint32_t number;
  Slot *slot = ring_find_work(ring, &number);
  if (!slot) return false;
  bool is_allowed = slot->is_short || (awaited && is_before(number, *awaited));
  if (!is_allowed || is_taken(guest, slot)) return step_aside(guest);
  if (!can_run_here(slot->stack_bytes)) {
    pool_leave(guest);
    return false;
  }
  if (!guest->is_active) ring->active++;
  guest->is_active = true;
  // A worker may have joined meanwhile.
  if (is_taken(guest, slot)) return step_aside(guest);
  return run_chunk(&guest->pool->guest, number);
}

uint32_t pool_submit(Pool *pool, const Job *job, const void *block) {
  Guest guest = job->flags & JOB_FLAG_SHORT ? pool_enter(pool) : (Guest){0};
  uint32_t number = ring_submit(pool->ring, job, block);
  while (guest.pool && pool->ring->completed == number && pool_help(&guest, NULL)) continue;
  pool_leave(&guest);
  return number;
}

bool pool_run_now(Pool *pool, const Job *job, const void *block, uint32_t *failure) {
  if (!(job->flags & JOB_FLAG_SHORT) || pool->ring->completed != pool->ring->submitted) return false;
  Guest guest = pool_enter(pool);
  bool runs = guest.pool && can_run_here(job->stack_bytes);
  if (runs) *failure = run_groups(&pool->guest, job, block, job->first_group, job->groups);
  pool_leave(&guest);
  return runs;
}

// Returns once the jobs are complete, or there has been nothing to do for a while.
static void help_until(Pool *pool, uint32_t awaited) {
  Guest guest = pool_enter(pool);
  for (int64_t idle_since = 0; is_before(pool->ring->completed, awaited);) {
    if (pool_help(&guest, &awaited)) idle_since = 0;
    else if (!idle_since) idle_since = os_now();
    else if (os_now() - idle_since > SPIN_NANOSECONDS) break;
    else if (os_now() - idle_since > BUSY_NANOSECONDS) sched_yield();
    else os_pause();
  }
  pool_leave(&guest);
}

void pool_wait(Pool *pool, uint32_t awaited) {
  Ring *ring = pool->ring;
  while (is_before(ring->completed, awaited)) {
    help_until(pool, awaited);
    ring->threads_awaiting_completion++;
    uint32_t completed = ring->completed;
    if (is_before(completed, awaited)) os_wait(&ring->completed, completed, OS_FOREVER);
    ring->threads_awaiting_completion--;
  }
}
