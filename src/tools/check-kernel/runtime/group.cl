// A work-group's state, and the checks on its convergent operations. One thread runs a group, in rounds: each work-
// item in turn runs to its next barrier. So none of this needs a lock.

// Called by the first work-item, before any other runs. `item_bytes` is 0 if the kernel needs no `ItemState`.
OUTLINED void __open_group(local Group *group, global State *state, uint number, uint size, uint item_bytes) {
  __zero((uint)(ulong)group, (sizeof(Group) + item_bytes * size + 15) & ~15u);
  local ItemState *items = (local ItemState *)(group + 1);
  group->state = state;
  group->objects = (global Object *)(state + 1);
  group->items = item_bytes ? items : 0;
  group->copies = (local Copy *)(items + (item_bytes ? size : 0));
  group->object_count = state->object_count;
  group->wants_footprint = state->wants_footprint;
  group->number = number;
  group->first_item = number * state->group_stride;
  group->size = size;
  group->tick = FIRST_TICK;
  group->shifted_tick = FIRST_TICK << state->tick_shift;
  for (uint clock = 0; clock < 3; clock++) {
    group->clocks[clock].first = clock == LOCAL_CLOCK ? 1 : state->first_serial + group->first_item;
    group->clocks[clock].oldest = clock == LOCAL_CLOCK ? 1 : state->first_serial;
    group->clocks[clock].ordered_before = FIRST_TICK;
  }
}

// Clears the shadows of a local object.
OUTLINED void __open_local(local Group *group, uint index, uint address) {
  global Object *object = __object(group, index);
  uint start = (max(object->size, 1u) + 15) & ~15u;
  __zero(address + start, object->extent - start);
}

// Advances the group's logical time. Once ticks run out, the result is also later than all future accesses. That
// can hide races, but never reports a false one.
uint __advance(local Group *group) {
  uint shift = group->state->tick_shift;
  if (group->tick == ~0u >> shift) {
    group->state->notices |= OUT_OF_TICKS;
    return group->tick + 1;
  }
  group->shifted_tick += 1u << shift;
  return ++group->tick;
}

// Compares an arrival at a convergent operation with the first one. Gives the round, from which the work-item can
// later tell whether it is the first to resume.
OUTLINED uint __arrive(local Group *group, uint local_id, uint site, uint problem, uint iterations, ulong arguments) {
  if (group->arrived++ == 0) {
    group->first_arrival = local_id;
    group->site = site;
    group->problem = problem;
    group->iterations = iterations;
    group->arguments = arguments;
  } else if (site != group->site || iterations != group->iterations || arguments != group->arguments) {
    bool is_copy = problem == COPY_MISSED || group->problem == COPY_MISSED;
    __report(group, local_id, site, is_copy ? COPY_DIFFERS : BARRIER_DIFFERS, group->site, group->first_item + group->first_arrival, iterations != group->iterations);
  }
  return group->round;
}

// Called by the first work-item to resume after a convergent operation.
OUTLINED void __open_round(local Group *group, uint flags) {
  if (group->arrived && group->arrived < group->size) {
    __report(group, group->first_arrival, group->site, group->problem, group->arrived, group->size, 0);
  }
  group->arrived = 0;
  group->round++;
  if (group->has_synchronised) __join_at_barrier(group, group->items, group->size);
  group->has_synchronised = false;
  if (flags & (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE)) {
    uint tick = __advance(group);
    if (flags & CLK_GLOBAL_MEM_FENCE) group->clocks[GLOBAL_CLOCK].ordered_before = tick;
    if (flags & CLK_IMAGE_MEM_FENCE) group->clocks[IMAGE_CLOCK].ordered_before = tick;
  }
  if (!(flags & CLK_LOCAL_MEM_FENCE)) return;
  // No other group sees local memory, so after a barrier all its records can expire.
  local Clock *clock = group->clocks + LOCAL_CLOCK;
  if (clock->first < ~0u - 2 * group->size) {
    clock->first += group->size;
    clock->oldest = clock->first;
  } else {
    clock->ordered_before = ~0u;
    group->state->notices |= OUT_OF_TICKS;
  }
}

// Each work-item calls this as it ends, in a kernel with asynchronous copies or spin loops.
OUTLINED void __leave_group(local Group *group, uint may_spin) {
  if (++group->finished < group->size) return;
  for (uint i = 0; i < group->copy_count; i++) __report(group, 0, group->copies[i].site, NEVER_WAITED, 0, 0, 0);
  if (may_spin) __count_running_group(group, false);
}

OUTLINED void __start_counting(local Group *group, uint local_id) {
  group->back_edges = (local uint *)(group->copies + MAX_COPIES);
  group->back_edges[local_id] = 0;
}

OUTLINED void __count_back_edge(local Group *group, uint local_id) {
  group->back_edges[local_id]++;
}
