// A work-group's state, and the checks on its convergent operations. One thread runs a group, in rounds: each work-
// item in turn runs to its next barrier. So none of this needs a lock.

// Called by the first work-item, before any other runs. `item_bytes` is 0 if the kernel needs no `ItemState`.
OUTLINED void __open_group(local Group *group, global State *state, uint number, uint size, uint item_bytes) {
  __zero((ulong)group, (sizeof(Group) + item_bytes * size + 15) & ~15u);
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
  group->tick_shift = state->tick_shift;
  group->item_shift = state->item_shift;
  group->max_tick = (1u << (state->item_shift - state->tick_shift)) - 1;
  for (uint clock = 0; clock < 3; clock++) {
    uint oldest = clock == LOCAL_CLOCK ? 1 : state->first_serial;
    __set_serials(group, clock, oldest, clock == LOCAL_CLOCK ? 1 : oldest + group->first_item);
    group->clocks[clock].ordered_before = FIRST_TICK;
  }
}

void __set_serials(local Group *group, uint clock, uint oldest, uint first) {
  group->clocks[clock].oldest = oldest << (group->item_shift - 32);
  group->clocks[clock].first = first;
  group->clocks[clock].stamp = (ulong)first << group->item_shift | (ulong)group->tick << group->tick_shift;
}

// Clears the shadows of a local object, apart from its second records.
OUTLINED void __open_local(local Group *group, uint index, ulong address) {
  global Object *object = __object(group, index);
  ulong plane = (max(object->size, 1ul) + 15) & ~15ul;
  if (object->bits) __zero(address + object->bits, plane);
  if (object->tags) __zero(address + object->tags, plane);
  if (!object->race_shadow) return;
  ulong records = address + object->race_shadow;
  __zero(records, object->plane_bytes);
  local LocalLink *link = (local LocalLink *)(records + 2 * object->plane_bytes);
  *link = (LocalLink){(ulong)group->local_links, records, object->plane_bytes};
  group->local_links = link;
}

// No other group sees local memory, so after a barrier all its records can expire.
void __expire_local_records(local Group *group) {
  uint first = group->clocks[LOCAL_CLOCK].first + group->size;
  if (first > (uint)(~0ul >> group->item_shift) - 2 * group->size) {
    for (local LocalLink *link = group->local_links; link; link = (local LocalLink *)link->next) __zero(link->records, link->size);
    first = 1;
  }
  __set_serials(group, LOCAL_CLOCK, first, first);
}

// Advances the group's logical time. Once ticks run out, the result is also later than all future accesses. That
// can hide races, but never reports a false one.
uint __advance(local Group *group) {
  if (group->tick == group->max_tick) {
    group->state->notices |= OUT_OF_TICKS;
    return group->tick + 1;
  }
  for (uint clock = 0; clock < 3; clock++) group->clocks[clock].stamp += 1ul << group->tick_shift;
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
  if (flags & CLK_LOCAL_MEM_FENCE) __expire_local_records(group);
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
