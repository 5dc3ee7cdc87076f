// Drives the thread pool alone, from several threads, for ThreadSanitizer to watch. The kernels are C functions, so
// that their plain accesses show whether the ring orders one job after another.
#include "pool/pool.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { THREADS = 4, GROUPS = 96, ROUNDS = 3000, COPY_BYTES = 5 << 20 };

static Ring ring;
static Pool *pool;
static atomic_int reports;
static uint64_t cells[GROUPS], serial_groups;

static void count_report(void *unused) { (void)unused, reports++; }

// The launch block is one word.
static void step(const uint64_t *block, uint64_t *scratch, int64_t first, int32_t count) {
  for (int64_t group = first; group < first + count; group++) {
    // Such a job is for one thread, so this is a data race if it gets two.
    if (*block % THREADS == 0) serial_groups++;
    *scratch = cells[group] * 3;
    cells[group] = *scratch + *block;
  }
}

// These two stand for generated code, which has no instrumentation.
static volatile int is_spinning;

__attribute__((no_sanitize("thread"))) static void spin(void) {
  for (;;) is_spinning = 1;
}

__attribute__((no_sanitize("thread"))) static void trap(void) { __builtin_trap(); }

__attribute__((no_sanitize("thread"))) static void wait_until_spinning(void) {
  while (!is_spinning) sched_yield();
}

static uint32_t submit(void *kernel, uint64_t groups, uint64_t threads, uint64_t flags, uint64_t argument) {
  uintptr_t entry = (uintptr_t)kernel;
  Job job = {.code = entry, .code_bytes = 64, .entry = entry, .block_bytes = 8, .scratch_bytes = 8, .groups = groups,
             .groups_per_unit = 1 + argument % 3, .min_chunk = 1, .max_chunk = 4, .threads = threads, .flags = flags};
  return pool_submit(pool, &job, &argument);
}

static void *copy_and_fill(void *unused) {
  char *from = malloc(COPY_BYTES), *to = malloc(COPY_BYTES);
  for (int round = 1; round <= 10; round++) {
    Region region = {COPY_BYTES / 4, 2, 2};
    Box source = {from, COPY_BYTES / 4, COPY_BYTES / 2}, target = {to, COPY_BYTES / 4, COPY_BYTES / 2};
    pool_fill(pool, region, source, (char[]){0, (char)round}, 2);
    pool_copy(pool, region, target, source);
    CHECK(!memcmp(from, to, COPY_BYTES) && to[COPY_BYTES - 1] == round);
  }
  free(from);
  free(to);
  return unused;
}

static atomic_bool is_done;

// A second thread that wants to be the guest.
static void *help_with_short_jobs(void *unused) {
  for (; !is_done; usleep(50)) {
    Guest guest = pool_enter(pool);
    while (pool_help(&guest, NULL)) continue;
    pool_leave(&guest);
  }
  return unused;
}

static void run_jobs_in_order(void) {
  uint64_t expected[GROUPS] = {0};
  for (uint64_t round = 0; round < ROUNDS; round++) {
    uint64_t groups = 1 + round * 7 % GROUPS;
    uint32_t end = submit(step, groups, 1 + round % THREADS, round % 5 ? 0 : JOB_FLAG_SHORT, round) + 1;
    for (uint64_t group = 0; group < groups; group++) expected[group] = expected[group] * 3 + round;
    if (round % 17 && ring_room(&ring) && round < ROUNDS - 1) continue;
    pool_wait(pool, end);
    CHECK(!memcmp(cells, expected, sizeof cells));
    ring.retired = end;
    // The workers go to sleep.
    if (round % 170 == 0) usleep(500);
  }
}

static void fail_jobs(void) {
  uint32_t trapped = submit(trap, GROUPS, THREADS, 0, 0), skipped = submit(step, 1, 1, JOB_FLAG_CONTINUES, 0);
  uint32_t endless = submit(spin, GROUPS, THREADS, 0, 0);
  wait_until_spinning();
  while (is_before(ring.completed, endless + 1)) {
    CHECK(ring_call(&ring, POOL_CALL_CANCEL, (uint64_t[3]){0}) == 0);
    usleep(1000);
  }
  uint32_t after = submit(step, GROUPS, THREADS, 0, 1);
  pool_wait(pool, after + 1);
  CHECK(ring_slot(&ring, trapped)->failure == FAILURE_TRAP && ring_slot(&ring, skipped)->failure == FAILURE_TRAP);
  CHECK(ring_slot(&ring, endless)->failure == FAILURE_CANCELLED && ring_slot(&ring, after)->failure == FAILURE_NONE);
}

int main(void) {
  ring.max_threads = THREADS;
  pool = pool_create(&ring, -1, count_report, NULL);
  pthread_t server, others[3];
  CHECK(!os_start_thread(&server, pool_serve_calls, pool, 0, "calls") && !pthread_detach(server));
  CHECK(ring_call(&ring, POOL_CALL_START_WORKERS, (uint64_t[3]){THREADS}) == 0);
  for (int i = 0; i < 3; i++) CHECK(!pthread_create(&others[i], NULL, i ? copy_and_fill : help_with_short_jobs, NULL));
  run_jobs_in_order();
  is_done = true;
  for (int i = 0; i < 3; i++) pthread_join(others[i], NULL);
  fail_jobs();
  pool_destroy(pool);
  CHECK(reports == 3);
}
