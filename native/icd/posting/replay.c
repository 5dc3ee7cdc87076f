// Submits a launch that the server has prepared to the thread pool again, with new arguments, and waits for it,
// all without the server, which learns of the launch from a posted request. src/icd/server/calls/replay.ts is its side.
// Everything here needs the connection's lock.
#include "../icd.h"

#include <string.h>

static void take_into(const uint64_t **next, void *target) {
  size_t size;
  const void *bytes = take_bytes(next, &size);
  memcpy(target, bytes, size);
}

// Carries out ACTION_PREPARE for the call that it answers.
void add_prepared_launch(Connection *connection, const Call *call, const uint64_t **next) {
  CacheEntry *entry = find_in_cache(connection, &call->keys[KEY_EXACT]);
  if (entry && entry->id != call->header.cache_id) entry = NULL;
  uint32_t posts_left = (uint32_t)take_word(next), number = (uint32_t)take_word(next);
  if (entry) entry->posts_left = posts_left;
  if (!number) return;

  // If the epoch has ended since, the number may be another launch's by now.
  PreparedLaunch unused, *prepared = entry ? &connection->prepared[number - 1] : &unused;
  prepared->failures = (uint32_t)take_word(next);
  prepared->job_count = (uint32_t)take_word(next);
  prepared->unreported_nanoseconds = 0;
  take_into(next, prepared->guarded);
  take_into(next, prepared->patched);
  for (uint32_t i = 0; i < prepared->job_count; i++) take_into(next, &prepared->jobs[i]);
  if (!entry) return;
  prepared->arguments = arguments_of(connection, call->small[1])->block;
  memcpy(prepared->expected, prepared->arguments, sizeof prepared->expected);
  prepared->next = entry->prepared;
  entry->prepared = number;
}

static bool suits_arguments(const PreparedLaunch *prepared) {
  uint64_t difference = 0;
  for (size_t i = 0; i < prepared->jobs[0].job.block_bytes / 8; i++) {
    difference |= (prepared->arguments[i] ^ prepared->expected[i]) & prepared->guarded[i];
  }
  return !difference;
}

PreparedLaunch *find_prepared_launch(Connection *connection, const CacheEntry *entry) {
  for (uint32_t number = entry->prepared; number; number = connection->prepared[number - 1].next) {
    PreparedLaunch *prepared = &connection->prepared[number - 1];
    if (prepared->failures == connection->jobs->failures && suits_arguments(prepared)) return prepared;
  }
  return NULL;
}

// Whether everything that the launch may have to follow is complete, or already on the ring of jobs.
bool may_replay(Connection *connection, const PreparedLaunch *prepared) {
  if (connection->has_barrier && is_before(*control_word(connection, LAYOUT_RING_TAIL_OFFSET), connection->barrier)) {
    return false;
  }
  connection->has_barrier = false;
  return !*control_word(connection, LAYOUT_SERVER_HAS_WORK_OFFSET) &&
         ring_room(connection->jobs) >= prepared->job_count;
}

static void patch_block(const PreparedLaunch *prepared, uint32_t index, uint64_t *block) {
  const uint64_t *arguments = prepared->arguments, *patched = prepared->patched;
  for (size_t i = 0; i < prepared->jobs[index].job.block_bytes / 8; i++) {
    block[i] = (prepared->jobs[index].launch_block[i] & ~patched[i]) | (arguments[i] & patched[i]);
  }
}

// A short launch with no event leaves the server nothing to follow, so it only adds to a time that is sent later.
// Says whether it ran.
static bool run_unreported(Connection *connection, PreparedLaunch *prepared, uint32_t *failure) {
  ArgumentBlock block;
  patch_block(prepared, 0, block);
  int64_t start = os_now();
  if (!pool_run_now(connection->pool, &prepared->jobs[0].job, block, failure)) return false;
  prepared->unreported_nanoseconds += os_now() - start;
  return true;
}

// The request goes first, so that the server has it if a job fails.
static bool submit(Connection *connection, Call *call, PreparedLaunch *prepared, uint32_t failure) {
  call->header.prepared = (uint32_t)(prepared - connection->prepared) + 1;
  call->header.first_job = connection->jobs->submitted;
  if (!queue_request(connection, call->header, &prepared->unreported_nanoseconds, sizeof(int64_t))) return false;
  prepared->unreported_nanoseconds = 0;
  for (uint32_t index = 0; index < prepared->job_count; index++) {
    Job job = prepared->jobs[index].job;
    job.flags += failure * JOB_FLAG_FAILED;
    ArgumentBlock block;
    patch_block(prepared, index, block);
    pool_submit(connection->pool, &job, block);
  }
  return true;
}

// False if the server is lost.
bool replay(Connection *connection, Call *call, PreparedLaunch *prepared) {
  uint32_t failure = FAILURE_NONE;
  bool is_report_due = prepared->unreported_nanoseconds / 1000 > connection->jobs->report_microseconds;
  bool has_run = !call->header.event && prepared->job_count == 1 && !is_report_due &&
         run_unreported(connection, prepared, &failure);
  if ((!has_run || failure) && !submit(connection, call, prepared, failure)) return false;
  connection->latest_replay =
      (Replay){call->small[0], call->header.event, connection->jobs->submitted, prepared->failures};
  return !is_report_due || wake_server(connection);
}

// If the call waits for the latest replay and no more, does so, with the lock released. Says whether that was all.
bool wait_for_replay(Connection *connection, const Call *call) {
  Replay latest = connection->latest_replay;
  // A list of one event is its count, its size in bytes, and the handle.
  bool is_its_event =
      call->size == 3 * 8 && latest.event && call->small[2] == (uintptr_t)latest.event && latest.event->references;
  if (!latest.queue || !(call->kind == CALL_WAITS_FOR_QUEUE ? call->small[0] == latest.queue : is_its_event)) {
    return false;
  }
  pthread_mutex_unlock(&connection->lock);
  pool_wait(connection->pool, latest.end_job);
  pthread_mutex_lock(&connection->lock);
  return connection->jobs->failures == latest.failures;
}
