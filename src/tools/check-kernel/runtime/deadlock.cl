// Deadlock detection. A work-item runs until it reaches a barrier or ends, so while one spins, only groups
// on other threads can release it. The launch is deadlocked once every running group spins.
//
// This is termination detection by epochs: an epoch ends whenever some group may have changed memory, and a
// group counts as stuck only after spinning for a whole period inside the current one. So a thread that the
// operating system has descheduled is never taken for a stuck one.

void __start_epoch(global State *state) {
  state->epoch++;
  state->stuck_groups = 0;
}

OUTLINED void __count_running_group(local Group *group, uint is_starting) {
  global State *state = group->state;
  __lock(&state->lock);
  state->running_groups += is_starting ? 1 : -1;
  state->started_groups += is_starting;
  __start_epoch(state);
  __unlock(&state->lock);
}

// Called after every SPIN_PERIOD identical iterations. Says whether the launch must end.
OUTLINED int __is_deadlocked(local Group *group, uint local_id, uint site, uint repeats, uint group_count) {
  global State *state = group->state;
  __lock(&state->lock);
  if (repeats == SPIN_PERIOD) __start_epoch(state);
  group->stuck_periods = group->epoch == state->epoch ? group->stuck_periods + 1 : 0;
  group->epoch = state->epoch;
  if (group->stuck_periods == 1) state->stuck_groups++;
  // An idle thread may still be about to start another group.
  bool has_waited = state->started_groups == group_count || group->stuck_periods >= MAX_STUCK_PERIODS;
  state->is_deadlocked |= has_waited && state->stuck_groups == state->running_groups;
  bool is_deadlocked = state->is_deadlocked;
  __unlock(&state->lock);
  if (is_deadlocked) __report(group, local_id, site, ENDLESS_WAIT, 0, 0, 0);
  return is_deadlocked;
}
