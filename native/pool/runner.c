// Runs one chunk of a job on the calling thread.
#include "internal.h"

void trim_scratch(Runner *runner, size_t kept_bytes) {
  if (runner->scratch_bytes <= kept_bytes) return;
  unmap(runner->scratch, runner->scratch_bytes);
  runner->scratch = NULL;
  runner->scratch_bytes = 0;
}

// 0 if there is no memory.
static uint64_t scratch_for(Runner *runner, const Job *job) {
  if (runner->scratch_bytes <= job->scratch_bytes) {
    trim_scratch(runner, 0);
    size_t size = (job->scratch_bytes / POOL_GUARD_BYTES + 1) * POOL_GUARD_BYTES;
    runner->scratch = map_private(size);
    if (runner->scratch) runner->scratch_bytes = size;
  }
  return (uintptr_t)runner->scratch;
}

static bool is_cancelled(Pool *pool, uint32_t number) {
  if (!pool->is_cancelling) return false;
  if (is_before(number, pool->cancelled_before)) return true;
  // Otherwise the numbers would come round to the cancelled ones again.
  pool->is_cancelling = false;
  return false;
}

uint32_t run_groups(Runner *runner, const Job *job, const void *block, uint64_t first_group, uint64_t groups) {
  uint64_t scratch = scratch_for(runner, job);
  if (!scratch) return FAILURE_NO_SCRATCH;
  KernelArguments arguments = {job->launch_block ? job->launch_block : (uintptr_t)block, scratch, first_group, groups};
  return call_kernel(&runner->interruptible, job, arguments);
}

static uint32_t run_unless_failed(Runner *runner, const Chunk *chunk) {
  Slot *slot = chunk->slot;
  const Job *job = &slot->job;
  uint32_t failure = slot->failure;
  if (!failure && job->flags & JOB_FLAG_CONTINUES) failure = ring_slot(runner->pool->ring, chunk->number - 1)->failure;
  if (failure) return failure;
  if (is_cancelled(runner->pool, chunk->number)) return FAILURE_CANCELLED;
  return run_groups(runner, job, slot->block, chunk->first_group, chunk->groups);
}

bool run_chunk(Runner *runner, uint32_t number) {
  Pool *pool = runner->pool;
  Chunk chunk;
  if (!ring_claim(pool->ring, number, &chunk)) return false;
  if (ring_finish(pool->ring, &chunk, run_unless_failed(runner, &chunk))) pool->report(pool->report_argument);
  return true;
}
