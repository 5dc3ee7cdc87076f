// The thread pool: the CPU device's hardware. It maps memory and code, runs the jobs of a ring, and copies. It knows
// nothing of OpenCL. The ICD library holds one for the host program, and the addon one for each device of the
// TypeScript API. Its driver is src/devices/cpu.
#pragma once

#include "ring.h"

typedef struct Pool Pool;

// `report` is called, on any thread, when the ring has a report for the driver. `shared_fd` is the file that
// POOL_CALL_MAP_SHARED maps, or -1. No thread starts until it is needed. NULL if there is no memory.
Pool *pool_create(Ring *ring, int shared_fd, void (*report)(void *), void *report_argument);
// Fails the jobs that are pending, and ends the workers.
void pool_destroy(Pool *pool);
// Fails the jobs that are pending, and waits until they have completed.
void pool_drain(Pool *pool);

// calls.c

// POOL_CALL in src/devices/cpu/pool-protocol.ts lists the operations.
int64_t pool_call(Pool *pool, uint32_t operation, const uint64_t operands[3]);
// The routine of a thread that serves `ring_call` for ever.
void *pool_serve_calls(void *pool);

// guest.c

// A thread of the host program that runs jobs while it waits, in place of one worker. A pool has one at a time.
typedef struct {
  // NULL if the thread is not the guest, and then the functions do nothing.
  Pool *pool;
  bool is_active;
} Guest;

Guest pool_enter(Pool *pool);
// Runs a chunk of the open job, if that is short, or is before job `*awaited`. The thread must have nothing else
// to do until all jobs before that one are complete. Says whether it ran any.
bool pool_help(Guest *guest, const uint32_t *awaited);
void pool_leave(Guest *guest);
// As `ring_submit`, but a short job with nothing ahead of it has been run when this returns.
uint32_t pool_submit(Pool *pool, const Job *job, const void *block);
// Runs a short job on this thread and outside the ring, if that is empty and nothing else can submit meanwhile.
// Says whether it did.
bool pool_run_now(Pool *pool, const Job *job, const void *block, uint32_t *failure);
// Waits, as the guest if it can, until the jobs before `awaited` are complete.
void pool_wait(Pool *pool, uint32_t awaited);

// copy.c

typedef struct {
  // Bytes in a row, rows in a slice, and slices.
  size_t row_bytes, rows, slices;
} Region;

typedef struct {
  char *start;
  size_t row_pitch, slice_pitch;
} Box;

// These run on the calling thread, and idle workers help with a large one. They do not wait for the ring.
void pool_copy(Pool *pool, Region region, Box to, Box from);
// A row holds a whole number of patterns, whose size is a power of two up to 128.
void pool_fill(Pool *pool, Region region, Box to, const void *pattern, size_t pattern_bytes);
// As `pool_copy`, but skips memory that cannot be read.
void pool_peek(Pool *pool, Region region, Box to, Box from);
// As `pool_copy`, but writes no page that it would leave as it is. The boxes must not overlap.
void pool_update(Pool *pool, Region region, Box to, Box from);
