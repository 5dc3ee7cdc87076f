// The workers. An idle one spins for a moment, if a core is free for it, and then sleeps.
#include "internal.h"

#include <limits.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  // This spans most gaps between a program's launches. Waking a thread takes tens of microseconds, and while the server
  // has a core, the system may queue the thread behind another worker for milliseconds.
  SPIN_NANOSECONDS = 1000 * 1000,
  // A program that waits for a job starts to do so right after submitting it.
  GUEST_ARRIVAL_NANOSECONDS = 2 * 1000,
  CANCEL_RETRY_MICROSECONDS = 1000,
};

static bool run_loop_iteration(ParallelLoop *loop) {
  uint32_t left = loop->unclaimed;
  do {
    if (!left) return false;
  } while (!atomic_compare_exchange_weak(&loop->unclaimed, &left, left - 1));
  loop->body(loop->argument, left - 1);
  loop->unfinished--;
  return true;
}

void run_in_parallel(Pool *pool, uint32_t threads, uint32_t count, void (*body)(const void *, size_t),
                     const void *argument) {
  ParallelLoop *loop = &pool->loop;
  if (threads <= 1 || atomic_exchange(&loop->is_taken, true)) {
    for (uint32_t index = 0; index < count; index++) body(argument, index);
    return;
  }
  loop->body = body;
  loop->argument = argument;
  loop->unfinished = count;
  loop->unclaimed = count;
  // Without more workers the loop is only slower.
  start_workers(pool, threads - 1);
  ring_wake_idle(pool->ring, (int32_t)threads - 1);
  while (run_loop_iteration(loop)) continue;
  while (loop->unfinished) sched_yield();
  loop->is_taken = false;
}

// The open job, if it wants a worker besides `others` threads.
static Slot *find_job(Ring *ring, uint32_t others, uint32_t *number) {
  Slot *slot = ring_find_work(ring, number);
  return slot && others < slot->threads && !(slot->is_short && ring->has_guest) ? slot : NULL;
}

// Whoever submitted the job left a place for a guest. If none comes, another worker takes it.
static void fill_guests_place(Ring *ring, const Slot *slot) {
  if (ring->active >= slot->threads || !ring->sleeping) return;
  for (int64_t end = os_now() + GUEST_ARRIVAL_NANOSECONDS; !ring->has_guest && os_now() < end;) os_pause();
  if (!ring->has_guest) ring_wake_workers(ring, false);
}

static bool run_jobs(Runner *self) {
  Ring *ring = self->pool->ring;
  uint32_t number, others = ring->active;
  Slot *slot = find_job(ring, others, &number);
  if (!slot) return false;
  if (!atomic_compare_exchange_strong(&ring->active, &others, others + 1)) return true;
  fill_guests_place(ring, slot);
  can_catch_faults();
  while (find_job(ring, ring->active - 1, &number)) run_chunk(self, number);
  ring->active--;
  return true;
}

static bool is_needed(Pool *pool) {
  return pool->is_stopping || pool->loop.unclaimed || find_job(pool->ring, pool->ring->active, &(uint32_t){0});
}

static bool spin_until_needed(Pool *pool) {
  Ring *ring = pool->ring;
  // The host program and the server are not counted, since a worker yields to them.
  bool has_core = ++ring->spinning + ring->active <= ring->max_threads;
  bool was_needed = false;
  for (int64_t start = os_now(); has_core && !(was_needed = is_needed(pool)); sched_yield()) {
    if (os_now() - start > SPIN_NANOSECONDS) break;
  }
  ring->spinning--;
  return was_needed;
}

static void *work(void *argument) {
  Runner *self = argument;
  Pool *pool = self->pool;
  Ring *ring = pool->ring;
  while (!pool->is_stopping) {
    if (run_loop_iteration(&pool->loop) || run_jobs(self) || spin_until_needed(pool)) continue;
    trim_scratch(self, KEPT_SCRATCH_BYTES);
    ring->sleeping++;
    uint32_t doorbell = ring->doorbell;
    if (!is_needed(pool)) os_wait(&ring->doorbell, doorbell, OS_FOREVER);
    ring->sleeping--;
  }
  return NULL;
}

int start_workers(Pool *pool, uint32_t count) {
  int error = 0;
  pthread_mutex_lock(&pool->lock);
  while (!error && pool->worker_count < count && pool->worker_count < MAX_WORKERS) {
    Runner *worker = &pool->workers[pool->worker_count];
    worker->pool = pool;
    worker->index = pool->worker_count + 1;
    error = os_start_thread(&worker->thread, work, worker, POOL_WORKER_STACK_BYTES, "cleat-worker");
    if (!error) pool->worker_count++;
  }
  pthread_mutex_unlock(&pool->lock);
  return error;
}

void cancel_jobs(Pool *pool) {
  pool->cancelled_before = pool->ring->submitted;
  pool->is_cancelling = true;
  interrupt_kernel(&pool->guest.interruptible);
  for (uint32_t i = 0; i < pool->worker_count; i++) interrupt_kernel(&pool->workers[i].interruptible);
}

void pool_drain(Pool *pool) {
  Ring *ring = pool->ring;
  // A driver that has died may have left a job half submitted, which never completes.
  while (ring->active || ring_find_work(ring, &(uint32_t){0})) {
    cancel_jobs(pool);
    ring_wake_workers(ring, false);
    usleep(CANCEL_RETRY_MICROSECONDS);
  }
}

Pool *pool_create(Ring *ring, int shared_fd, void (*report)(void *), void *report_argument) {
  // Mapped, not allocated: the ICD library never frees its pool, which a leak checker in the host would report.
  Pool *pool = mmap(NULL, sizeof *pool, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pool == MAP_FAILED) return NULL;
  pool->ring = ring;
  pool->shared_fd = shared_fd;
  pool->report = report;
  pool->report_argument = report_argument;
  pool->guest.pool = pool;
  pthread_mutex_init(&pool->lock, NULL);
  return pool;
}

void pool_destroy(Pool *pool) {
  pool_drain(pool);
  pool->is_stopping = true;
  ring_wake_idle(pool->ring, INT_MAX);
  for (uint32_t i = 0; i < pool->worker_count; i++) {
    pthread_join(pool->workers[i].thread, NULL);
    trim_scratch(&pool->workers[i], 0);
  }
  trim_scratch(&pool->guest, 0);
  munmap(pool, sizeof *pool);
}
