// Order that comes from sub-group barriers, and from release and acquire.
//
// Exact vector clocks cannot be had for millions of work-items. Instead releases are numbered in
// the order that they happen, an atomic remembers the latest that went through it, and whoever
// acquires that is ordered after every release up to it. This can only add order, so it raises no
// false alarm. The tables are hashed, and a collision too only adds order.

global Release *__releases_of(global State *state, uint item) {
  return state->releases + 2 * (item & state->release_mask);
}

global uint *__published_at(global State *state, uint address) {
  return state->published + address / 4 % PUBLISHED_COUNT;
}

bool __covers(global Release *release, bool is_near, uint tick, uint acquired) {
  return tick < (is_near ? release->near_tick : release->far_tick) && ~release->not_time <= acquired;
}

OUTLINED bool __is_synchronised(local Group *group, uint clock, uint lane, ulong record) {
  global State *state = group->state;
  uint other = (uint)(record >> 32) - group->clocks[clock].first;
  uint tick = (uint)record >> state->tick_shift;
  uint spread = record & SPREAD_ALL;
  uint leader = lane - lane % __CLEAT_SUB_GROUP_SIZE__;
  if (spread <= SPREAD_SUB_GROUP && other < group->size && other - leader < __CLEAT_SUB_GROUP_SIZE__) {
    if (tick < group->lanes[leader].sub_group_ordered_before[clock]) return true;
  }
  uint acquired = max(group->lanes[lane].times.acquired, group->times.acquired);
  if (acquired == 0) return false;
  // Only one of those that a spread record stands for is known, and if that is this one there is no telling.
  if (other == lane || (spread && other < group->size && tick < group->clocks[clock].ordered_before)) return true;
  // The atomic that carries a release is itself ordered before what follows the acquire.
  if (!(record & PLAIN) && tick > 0) tick--;
  uint item = group->first_item + other;
  if (__covers(__releases_of(state, item), other < group->size, tick, acquired)) return true;
  return __covers(__releases_of(state, item - item % state->group_stride) + 1, false, tick, acquired);
}

void __note_release(global Release *release, uint tick, uint time, uint flags) {
  atomic_max(&release->not_time, ~time);
  atomic_max(&release->near_tick, tick);
  if (flags & IS_FAR) atomic_max(&release->far_tick, tick);
}

// A fence, or one side of an atomic. It runs both before and after an atomic that reads.
OUTLINED void __synchronise(local Group *group, uint lane, uint address, uint flags) {
  global State *state = group->state;
  local Times *times = &group->lanes[lane].times;
  if (flags & OBSERVES) times->seen = max(times->seen, atomic_load((global atomic_uint *)__published_at(state, address)));
  if (flags & ACQUIRES) times->acquired = max(times->seen, group->times.seen);
  if (flags & RELEASES) {
    uint time = atomic_inc(&state->time) + 1;
    uint barrier_tick = max(group->clocks[GLOBAL_CLOCK].ordered_before, group->clocks[IMAGE_CLOCK].ordered_before);
    uint leader = lane - lane % __CLEAT_SUB_GROUP_SIZE__;
    __note_release(__releases_of(state, group->first_item + lane), __advance(group), time, flags);
    __note_release(__releases_of(state, group->first_item) + 1, max(barrier_tick, group->lanes[leader].sub_group_ordered_before[GLOBAL_CLOCK]), time, flags);
    times->released = time;
  }
  uint released = max(times->released, group->times.released);
  if ((flags & PUBLISHES) && released) atomic_max(__published_at(state, address), released);
  __join_times(&group->next_times, times);
}

void __join_times(local Times *into, local Times *from) {
  into->acquired = max(into->acquired, from->acquired);
  into->seen = max(into->seen, from->seen);
  into->released = max(into->released, from->released);
}

// The first work-item of a sub-group goes on before the others, and does this for all.
OUTLINED void __pass_sub_group_barrier(local Group *group, uint lane, uint flags) {
  if (lane % __CLEAT_SUB_GROUP_SIZE__) return;
  local Lane *lanes = group->lanes + lane;
  uint count = min((uint)__CLEAT_SUB_GROUP_SIZE__, group->size - lane);
  uint tick = __advance(group);
  for (uint clock = 0; clock < 3; clock++) {
    if (flags >> clock & 1) lanes->sub_group_ordered_before[clock] = tick;
  }
  for (uint i = 1; i < count; i++) __join_times(&lanes[0].times, &lanes[i].times);
  for (uint i = 1; i < count; i++) __join_times(&lanes[i].times, &lanes[0].times);
}
