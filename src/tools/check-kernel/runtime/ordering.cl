// Happens-before edges from release and acquire, and from sub-group barriers.
//
// A vector clock with an element for each work-item is too large for millions of them, so clocks are
// indexed by atomic location instead. A release through a location is a publication: the work-item
// logs the location, the time, and the tick before which its accesses are released. An access happens
// before a work-item if a publication covers the access and the work-item's clock has reached it.
//
// Clocks and logs have a fixed size, and their tables are hashed. Overflow and collisions only add
// edges, so they can hide a race but never report a false one.

void __lock(global uint *lock) {
  while (atomic_exchange((global atomic_uint *)lock, 1u)) {}
}

void __unlock(global uint *lock) {
  atomic_store((global atomic_uint *)lock, 0u);
}

// A full clock evicts its oldest element into `floor`, which applies to every location.
void __advance_clock(VectorClock *clock, uint key, uint time) {
  if (time <= clock->floor) return;
  uint oldest = 0;
  for (uint i = 0; i < CLOCK_ELEMENTS; i++) {
    if (clock->keys[i] == key) {
      clock->times[i] = max(clock->times[i], time);
      return;
    }
    if (clock->times[i] < clock->times[oldest]) oldest = i;
  }
  clock->floor = max(clock->floor, min(time, clock->times[oldest]));
  if (time <= clock->times[oldest]) return;
  clock->keys[oldest] = key;
  clock->times[oldest] = time;
}

OUTLINED void __join_clocks(VectorClock *into, VectorClock *from) {
  into->floor = max(into->floor, from->floor);
  #pragma unroll 1
  for (uint i = 0; i < CLOCK_ELEMENTS; i++) __advance_clock(into, from->keys[i], from->times[i]);
}

bool __has_reached(VectorClock *clock, uint key, uint time) {
  bool has_reached = time <= clock->floor;
  for (uint i = 0; i < CLOCK_ELEMENTS; i++) has_reached |= time <= clock->times[i] && (key == ANY_KEY || key == clock->keys[i]);
  return has_reached;
}

// Each group has its own key for a location that it uses at group scope, or that is in local memory.
uint __key_of(local Group *group, uint index, uint address, uint scope) {
  bool is_per_group = scope == GROUP_SCOPE || __object(group, index)->clock == LOCAL_CLOCK;
  return is_per_group ? (address + group->number * 0x85ebca6cu) | 1 : address;
}

global Location *__location_of(global State *state, uint key) {
  return state->locations + mul_hi(key * 0x9e3779b1u, LOCATION_COUNT);
}

global ReleaseLog *__log_of_item(global State *state, uint item) {
  return state->item_logs + (item & state->item_log_mask);
}

global ReleaseLog *__log_of_group(global State *state, uint number) {
  return state->group_logs + (number & state->group_log_mask);
}

// A full log merges its two oldest entries into one that covers both.
OUTLINED void __log_publication(global ReleaseLog *log, uint tick, uint key, uint time) {
  global Publication *entries = log->entries;
  __lock(&log->lock);
  bool is_covered = false;
  for (uint i = 0; i < log->count; i++) {
    is_covered |= tick <= entries[i].tick && time >= entries[i].time && (key == entries[i].key || entries[i].key == ANY_KEY);
  }
  if (!is_covered && log->count == LOG_ENTRIES) {
    entries[1].tick = max(entries[0].tick, entries[1].tick);
    entries[1].time = min(entries[0].time, entries[1].time);
    if (entries[0].key != entries[1].key) entries[1].key = ANY_KEY;
    log->count--;
    for (uint i = 0; i < log->count; i++) entries[i] = entries[i + 1];
  }
  if (!is_covered) entries[log->count++] = (Publication){tick, key, time};
  __unlock(&log->lock);
}

OUTLINED bool __is_acquired(global ReleaseLog *log, uint tick, local VectorClock *acquired) {
  bool is_acquired = false;
  __lock(&log->lock);
  for (uint i = 0; !is_acquired && i < log->count; i++) {
    is_acquired = tick < log->entries[i].tick && __has_reached(acquired, log->entries[i].key, log->entries[i].time);
  }
  __unlock(&log->lock);
  return is_acquired;
}

// Whether a sub-group barrier, or a release and an acquire, order a recorded access before the work-item.
OUTLINED bool __is_synchronised(local Group *group, uint clock, uint local_id, ulong record) {
  global State *state = group->state;
  uint other = __item_of(group, clock, record);
  uint tick = __tick_of(group, record);
  uint spread = record & SPREAD_ALL;
  uint leader = local_id - local_id % __CLEAT_SUB_GROUP_SIZE__;
  if (spread <= SPREAD_SUB_GROUP && other < group->size && other - leader < __CLEAT_SUB_GROUP_SIZE__) {
    if (tick < group->items[leader].sub_group_ordered_before[clock]) return true;
  }
  local VectorClock *acquired = &group->items[local_id].acquired;
  if (!__has_reached(acquired, ANY_KEY, 1)) return false;
  // A record for several work-items names only one. If that one is ordered anyway, assume that the others are too.
  if (other == local_id || (spread && other < group->size && tick < group->clocks[clock].ordered_before)) return true;
  // The atomic that carries a release also happens before whatever follows the acquire.
  if (!(record & PLAIN) && tick > 0) tick--;
  uint item = group->first_item + other;
  return __is_acquired(__log_of_item(state, item), tick, acquired) || __is_acquired(__log_of_group(state, item / state->group_stride), tick, acquired);
}

// A release also covers the accesses of the whole group that a barrier has ordered before it.
uint __last_barrier_tick(local Group *group, uint local_id) {
  uint leader = local_id - local_id % __CLEAT_SUB_GROUP_SIZE__;
  uint of_group = max(group->clocks[GLOBAL_CLOCK].ordered_before, group->clocks[IMAGE_CLOCK].ordered_before);
  return max(of_group, group->items[leader].sub_group_ordered_before[GLOBAL_CLOCK]);
}

// A fence synchronises only through atomics: it acquires what earlier ones read, and later ones publish its tick.
OUTLINED void __fence(local Group *group, uint local_id, uint scope, uint acquires, uint releases) {
  local Fences *fences = group->items[local_id].fences + scope;
  if (acquires) __join_clocks(&group->items[local_id].acquired, &fences->observed);
  if (releases) {
    fences->tick = __advance(group);
    fences->barrier_tick = __last_barrier_tick(group, local_id);
  }
  group->has_synchronised = true;
}

// The reading side of an atomic.
OUTLINED void __observe(local Group *group, uint local_id, uint index, uint address, uint scope, uint acquires) {
  global Location *location = __location_of(group->state, __key_of(group, index, address, scope));
  local ItemState *item = group->items + local_id;
  __lock(&location->lock);
  __join_clocks(acquires ? &item->acquired : &item->fences[scope].observed, &location->clock);
  __unlock(&location->lock);
  group->has_synchronised = true;
}

// The writing side of an atomic. A relaxed one publishes only what came before the last release fence.
OUTLINED void __publish(local Group *group, uint local_id, uint index, uint address, uint scope, uint releases) {
  global State *state = group->state;
  local ItemState *item = group->items + local_id;
  uint barrier_tick = releases ? __last_barrier_tick(group, local_id) : item->fences[scope].barrier_tick;
  if (barrier_tick == 0) return;
  uint tick = releases ? __advance(group) : item->fences[scope].tick;
  uint key = __key_of(group, index, address, scope);
  uint time = atomic_inc(&state->time) + 1;
  if (tick) __log_publication(__log_of_item(state, group->first_item + local_id), tick, key, time);
  if (barrier_tick > FIRST_TICK) __log_publication(__log_of_group(state, group->number), barrier_tick, key, time);
  if (group->has_delegated_fences[scope]) {
    group->has_delegated_fences[scope] = false;
    for (uint each = 0; each < group->size; each++) {
      uint delegated = group->items[each].fences[scope].delegated_tick;
      if (delegated) __log_publication(__log_of_item(state, group->first_item + each), delegated, ANY_KEY, time);
    }
  }
  global Location *location = __location_of(state, key);
  __lock(&location->lock);
  __join_clocks(&location->clock, &item->acquired);
  __advance_clock(&location->clock, key, time);
  __unlock(&location->lock);
}

void __join_items(local ItemState *into, local ItemState *from) {
  __join_clocks(&into->acquired, &from->acquired);
  for (uint scope = 0; scope < SCOPE_COUNT; scope++) {
    __join_clocks(&into->fences[scope].observed, &from->fences[scope].observed);
    into->fences[scope].barrier_tick = max(into->fences[scope].barrier_tick, from->fences[scope].barrier_tick);
  }
}

// Work-items that pass a barrier together share their clocks, and an atomic of any of them then publishes
// the release fences of all. GPU code relies on that: all store and fence, and after a barrier one signals.
OUTLINED void __join_at_barrier(local Group *group, local ItemState *items, uint count) {
  for (uint i = 1; i < count; i++) __join_items(items, items + i);
  for (uint i = 0; i < count; i++) {
    __join_items(items + i, items);
    for (uint scope = 0; scope < SCOPE_COUNT; scope++) {
      local Fences *fences = items[i].fences + scope;
      group->has_delegated_fences[scope] |= fences->delegated_tick != fences->tick;
      fences->delegated_tick = fences->tick;
    }
  }
}

// The first work-item of a sub-group resumes before the others, and does this for all of them.
OUTLINED void __pass_sub_group_barrier(local Group *group, uint local_id, uint flags) {
  if (local_id % __CLEAT_SUB_GROUP_SIZE__) return;
  local ItemState *items = group->items + local_id;
  uint tick = __advance(group);
  for (uint clock = 0; clock < 3; clock++) {
    if (flags >> clock & 1) items->sub_group_ordered_before[clock] = tick;
  }
  if (group->has_synchronised) __join_at_barrier(group, items, min((uint)__CLEAT_SUB_GROUP_SIZE__, group->size - local_id));
}
