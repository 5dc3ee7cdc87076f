// The parts of the pool, as they see each other.
#pragma once

#include "pool.h"

enum { MAX_WORKERS = 1024 };

// Lets one thread stop the generated code that another is running.
typedef struct {
  _Atomic uint32_t state;
  pthread_t thread;
} Interruptible;

// What a worker, or the guest, needs in order to run jobs.
typedef struct {
  alignas(CACHE_LINE_BYTES) Pool *pool;
  pthread_t thread;
  // Its place in scratch memory that the driver supplies.
  uint32_t index;
  Interruptible interruptible;
  char *scratch;
  size_t scratch_bytes;
} Runner;

// A loop whose iterations idle workers may take.
typedef struct {
  atomic_bool is_taken;
  _Atomic uint32_t unclaimed, unfinished;
  void (*body)(const void *argument, size_t index);
  const void *argument;
} ParallelLoop;

struct Pool {
  Ring *ring;
  int shared_fd;
  void (*report)(void *);
  void *report_argument;
  atomic_bool is_stopping;
  // Jobs before this number fail, while `is_cancelling` is set.
  _Atomic uint32_t cancelled_before;
  atomic_bool is_cancelling;
  ParallelLoop loop;
  Runner guest;

  // Guards the starting of workers.
  pthread_mutex_t lock;
  _Atomic uint32_t worker_count;
  Runner workers[MAX_WORKERS];
};

// pool.c
// Gives an errno value, or 0.
int start_workers(Pool *pool, uint32_t count);
void cancel_jobs(Pool *pool);
// Calls `body` for each index below `count`, on up to `threads` threads.
void run_in_parallel(Pool *pool, uint32_t threads, uint32_t count, void (*body)(const void *, size_t),
                     const void *argument);

// runner.c
// Gives FAILURE_NONE, or why they did not finish.
uint32_t run_groups(Runner *runner, const Job *job, const void *block, uint64_t first_group, uint64_t groups);
// Claims and runs one chunk of the job. False if none was left.
bool run_chunk(Runner *runner, uint32_t number);
// Frees the runner's scratch memory if it is larger than this.
void trim_scratch(Runner *runner, size_t kept_bytes);
enum { KEPT_SCRATCH_BYTES = 16 << 20 };

// faults.c
typedef struct {
  uint64_t launch_block, scratch, first_group, groups;
} KernelArguments;

// Whether a fault on this thread would reach the pool's handler. Installs that if need be.
bool can_catch_faults(void);
// Gives a failure, as `run_groups` does.
uint32_t call_kernel(Interruptible *self, const Job *job, KernelArguments arguments);
// Has no effect unless the thread is in generated code just then.
void interrupt_kernel(Interruptible *other);

// calls.c
// Writable memory between guards, or NULL. The size is a multiple of POOL_GUARD_BYTES.
char *map_private(size_t size);
void unmap(char *start, size_t size);
