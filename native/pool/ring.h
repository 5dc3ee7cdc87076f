// The ring of jobs, in memory that the pool may share with a driver in another process.
//
// Jobs are numbered modulo 2^32, and run one at a time in that order. The oldest that is not complete is *open*.
// Threads claim chunks of its groups by guided self-scheduling, and whoever finishes the last chunk completes it,
// which opens the next. A slot keeps its job's outcome until the driver retires it.
#pragma once

#include "../os/os.h"
#include "pool-protocol.h"

#include <stdalign.h>

enum { CACHE_LINE_BYTES = 64 };

// src/devices/cpu/encode-job.ts writes these, and `Job` in src/devices/jit/executor.ts explains most of them.
typedef struct {
  uint64_t code, code_bytes, entry, stack_bytes;
  // 0 if the `block_bytes` that follow the job are its launch block.
  uint64_t launch_block, block_bytes;
  // For each thread.
  uint64_t scratch_bytes;
  uint64_t first_group, groups, groups_per_unit, min_chunk, max_chunk, threads;
  uint64_t flags;
  // Up to two cache lines.
  uint64_t padding[2];
} Job;

typedef struct {
  Job job;
  // In nanoseconds.
  int64_t submit_time, start_time, end_time;
  _Atomic uint32_t failure, unfinished_units;
  // The job's number in the upper half, and its unclaimed units in the lower. Storing this publishes the job.
  _Atomic uint64_t cursor;
  // Copies for a thread that has no claim yet. It may read them just as the slot is reused, and then fails to claim.
  _Atomic uint32_t threads, min_chunk, max_chunk, stack_bytes, is_short;
  alignas(128) char block[SLOT_BLOCK_BYTES];
} Slot;

// A synchronous call from a driver in another process.
enum { POOL_CALL_IDLE, POOL_CALL_ASKED };
typedef struct {
  _Atomic uint32_t state;
  uint32_t operation;
  uint64_t operands[3];
  int64_t result;
} RemoteCall;

typedef struct {
  _Atomic uint32_t submitted;

  alignas(CACHE_LINE_BYTES) _Atomic uint32_t completed;
  _Atomic uint32_t failures, threads_awaiting_completion;
  // The time of the replayed jobs since the last report.
  _Atomic uint32_t unreported_microseconds;

  // Threads that run jobs, the guest included; and idle workers.
  alignas(CACHE_LINE_BYTES) _Atomic uint32_t active;
  _Atomic uint32_t spinning, sleeping;
  // The futex on which idle workers sleep.
  _Atomic uint32_t doorbell;
  // Whether a thread of the host program is ready to run jobs.
  _Atomic uint32_t has_guest;

  // The driver's words. It gets a report when job `report_at` has completed, if it wants one; when a job fails;
  // and when replayed jobs have run for `report_microseconds`.
  alignas(CACHE_LINE_BYTES) _Atomic uint32_t retired;
  _Atomic uint32_t max_threads, wants_report, report_at, report_microseconds, has_report;

  alignas(CACHE_LINE_BYTES) RemoteCall call;

  alignas(RING_SLOTS_OFFSET) Slot slots[RING_SLOT_COUNT];
  char staging[RING_STAGING_BYTES];
} Ring;

typedef struct {
  Slot *slot;
  uint32_t number, units;
  uint64_t first_group, groups;
} Chunk;

static inline bool is_before(uint32_t a, uint32_t b) { return (int32_t)(a - b) < 0; }

static inline Slot *ring_slot(Ring *ring, uint32_t number) { return &ring->slots[number % RING_SLOT_COUNT]; }

static inline uint32_t ring_room(Ring *ring) { return RING_SLOT_COUNT - (ring->submitted - ring->retired); }

// There must be room. Gives the job's number.
uint32_t ring_submit(Ring *ring, const Job *job, const void *block);
// The open job's slot and number, if it has units left to claim.
Slot *ring_find_work(Ring *ring, uint32_t *number);
// False if no unit of that job is left.
bool ring_claim(Ring *ring, uint32_t number, Chunk *chunk);
// Says whether the driver is due a report.
bool ring_finish(Ring *ring, const Chunk *chunk, uint32_t failure);
// Wakes the workers that the open job lacks. With `expects_guest`, one place is left free, unless it is the only one.
void ring_wake_workers(Ring *ring, bool expects_guest);
// Makes sure that this many workers are idle and awake, if there are so many.
void ring_wake_idle(Ring *ring, int32_t count);
// The driver's end of `RemoteCall`.
int64_t ring_call(Ring *ring, uint32_t operation, const uint64_t operands[3]);
