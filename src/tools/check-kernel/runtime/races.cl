// Happens-before race detection with a fixed number of access records for each word, as in ThreadSanitizer. RECORD
// in layout.ts gives their format. A new access is tested against each record of the word's shadow entry. It then
// replaces the records of its own kind that happen before it, or is merged into a concurrent one by widening that
// record's spread.
//
// Two records are nearly always enough. An entry for global memory that needs more, because work-items share the
// word byte by byte, is replaced by the number of a block of records in the spill area.

// Whether every access that a record represents happens before the work-item's current one.
bool __is_ordered(local Group *group, uint clock, uint local_id, ulong record) {
  uint other = (uint)(record >> 32) - group->clocks[clock].first;
  uint tick = (uint)record >> group->state->tick_shift;
  uint spread = record & SPREAD_ALL;
  if (spread != SPREAD_ALL && other < group->size) {
    if (tick < group->clocks[clock].ordered_before) return true;
    if (spread == 0 && other == local_id) return true;
  }
  return group->items && local_id != COPY_ITEM && __is_synchronised(group, clock, local_id, record);
}

// Moves an entry's records to a new block in the spill area. Gives null if that is full.
global ulong *__spill(global State *state, global ulong *entry, ulong access) {
  uint number = state->spills_used < state->spill_capacity ? atomic_inc(&state->spills_used) : ~0u;
  if (number >= state->spill_capacity) return 0;
  global ulong *block = state->spills + number * SPILL_RECORDS;
  for (uint i = 0; i < SPILL_RECORDS; i++) block[i] = i < 2 ? entry[i] : 0;
  entry[0] = (access >> 32 << 32) | KIND | LOCKED;
  entry[1] = number;
  return block;
}

// When there is no room, the record that can conflict with the fewest kinds of access is evicted.
global ulong *__eviction_victim(global ulong *records, uint count) {
  global ulong *weakest = records;
  for (uint i = 1; i < count; i++) {
    if ((records[i] & KIND) < (*weakest & KIND)) weakest = records + i;
  }
  return weakest;
}

// Tests an access against an entry's records, and then records it. `changed` has a bit for each byte whose value a
// store alters. The lock bit in the first record stays set throughout.
void __check_race(local Group *group, uint local_id, uint index, uint offset, global ulong *entry, ulong access, uint changed) {
  global State *state = group->state;
  uint clock = __object(group, index)->clock;
  uint first = group->clocks[clock].first;
  uint oldest = group->clocks[clock].oldest;
  uint bytes = access & BYTES;
  uint kind = access & KIND;
  bool is_spilled = entry[0] >> 32 >= oldest && (entry[0] & BYTES) == 0;
  global ulong *records = is_spilled ? state->spills + (uint)entry[1] * SPILL_RECORDS : entry;
  uint count = is_spilled ? SPILL_RECORDS : 2;
  global ulong *place = 0;
  global ulong *mergeable = 0;
  bool is_kept = false;
  bool has_raced = false;

  for (uint i = 0; i < count; i++) {
    ulong record = records[i];
    uint shared = record >> 32 >= oldest ? record & bytes : 0;
    if (shared) {
      uint other = (uint)(record >> 32) - first;
      bool is_same_kind = (record & KIND) == kind;
      bool are_stores = is_same_kind && kind == KIND;
      bool differs = are_stores && ((changed & shared) || (record & MIXED));
      bool is_ordered = __is_ordered(group, clock, local_id, record);
      if (!is_ordered && !has_raced && ((record | kind) & KIND) == KIND && (differs || !are_stores || state->reports_same_values)) {
        uint site = ((uint)access & ((1u << state->tick_shift) - 1)) >> SITE_SHIFT;
        ulong item = group->first_item + other;
        __report(group, local_id, 2 * site, RACE, item << 32 | index, offset + ctz(shared), record);
        has_raced = true;
      }
      if (is_ordered ? is_same_kind || (kind == KIND && !(record & PLAIN)) : differs) {
        if (is_ordered && differs && (uint)(record ^ access) >> state->tick_shift == 0) access |= MIXED;
        record &= ~(ulong)shared;
        record = record & BYTES ? record : LOCKED;
      } else if (is_same_kind && shared == bytes && (local_id != COPY_ITEM || other >= group->size)) {
        bool is_near = group->items && other / __CLEAT_SUB_GROUP_SIZE__ == local_id / __CLEAT_SUB_GROUP_SIZE__;
        uint spread = other >= group->size ? SPREAD_ALL : is_near ? SPREAD_SUB_GROUP : SPREAD_GROUP;
        if (spread > (record & SPREAD_ALL)) record = (record & ~(ulong)SPREAD_ALL) | spread;
        is_kept = true;
      }
      records[i] = record;
    }
    if (record >> 32 < oldest) place = place ? place : records + i;
    else if (((record ^ access) & ~(ulong)(BYTES | LOCKED)) == 0) mergeable = records + i;
  }

  if (is_kept || (local_id == COPY_ITEM && clock == LOCAL_CLOCK)) return;
  if (mergeable) {
    *mergeable |= access;
    return;
  }
  if (!place && !is_spilled && clock != LOCAL_CLOCK) {
    global ulong *block = __spill(state, entry, access);
    if (block) place = block + 2;
    else state->notices |= OUT_OF_SPILLS;
  }
  *(place ? place : __eviction_victim(records, count)) = access | LOCKED;
}

// The slow path, under the entry's lock. `stored` is the address of a plain store's bytes. They are written to
// memory under the lock, so that the next thread to store there compares with the right value.
OUTLINED void __update_entry(local Group *group, uint local_id, uint index, uint offset, global ulong *entry, ulong access, uint address, uint stored) {
  bool is_shared = __object(group, index)->clock != LOCAL_CLOCK;
  uint first = ctz((uint)access);
  uint count = stored ? popcount((uint)access & BYTES) : 0;
  if (is_shared) {
    while (atomic_fetch_or((global atomic_uint *)entry, LOCKED) & LOCKED) {}
  }
  uint changed = 0;
  #pragma unroll 1
  for (uint i = 0; i < count; i++) {
    uchar *byte = __data(address + i);
    uchar value = *(uchar *)__data(stored + i);
    changed |= (*byte != value) << (first + i);
    if (is_shared) *byte = value;
  }
  __check_race(group, local_id, index, offset - first, entry, access, changed);
  if (is_shared) atomic_store((global atomic_uint *)entry, (uint)*entry & ~LOCKED);
}

// Whether a live record already represents this read or atomic, so that nothing need be added.
bool __subsumes(local Group *group, uint clock, ulong record, ulong access) {
  uint spread = record & SPREAD_ALL;
  if (((record ^ access) & KIND) || (access & ~record & BYTES)) return false;
  if (spread == SPREAD_ALL) return true;
  uint serial = record >> 32;
  uint tick = (uint)record >> group->state->tick_shift;
  if (serial - group->clocks[clock].first >= group->size || tick < group->clocks[clock].ordered_before) return false;
  return spread == SPREAD_GROUP || (serial == access >> 32 && tick == group->tick);
}

// Puts a record in an empty slot of an entry whose records are still `one` and `two`. Fails if another thread has
// changed them.
bool __claim(global ulong *entry, uint place, ulong one, ulong two, ulong access, uint address, uint stored) {
  if ((one & LOCKED) || (stored && (access & BYTES) != BYTES)) return false;
  if (place == 0 && !stored) return atom_cmpxchg(entry, one, access) == one;
  if (atom_cmpxchg(entry, one, one | LOCKED) != one) return false;
  bool is_unchanged = entry[1] == two;
  if (is_unchanged) {
    entry[place] = access | LOCKED;
    if (stored) *(uint *)__data(address) = *(uint *)__data(stored);
  }
  atomic_store((global atomic_uint *)entry, (uint)*entry & ~LOCKED);
  return is_unchanged;
}

// Handles the common cases that cannot be races: the first access to a word, a second by the same work-item, and
// another reader. Gives false if the slow path is needed.
__attribute__((always_inline)) bool __try_fast_path(local Group *group, uint clock, global ulong *entry, ulong access, uint address, uint stored) {
  uint oldest = group->clocks[clock].oldest;
  ulong one = entry[0];
  ulong two = entry[1];
  bool is_one_live = one >> 32 >= oldest;
  if (two >> 32 >= oldest) {
    bool is_harmless = !is_one_live || ((one | access) & KIND) != KIND || ((two & SPREAD_ALL) == 0 && one >> 32 == access >> 32);
    return !stored && is_harmless && __subsumes(group, clock, two, access);
  }
  if (is_one_live && ((one ^ access) & KIND) == 0) {
    if (stored) return false;
    if (clock != LOCAL_CLOCK || group->items || ((one ^ access) & BYTES)) return __subsumes(group, clock, one, access);
    if (one >> 32 != access >> 32) entry[0] = one | SPREAD_GROUP;
    return true;
  }
  if (is_one_live && (one >> 32 != access >> 32 || (one & SPREAD_ALL) || !(one & BYTES))) return false;
  if (clock != LOCAL_CLOCK) return __claim(entry, is_one_live, one, two, access, address, stored);
  entry[is_one_live] = access;
  return true;
}

OUTLINED void __widen_footprint(global Object *object, uint offset, uint size) {
  if (~offset > object->inverted_touched_start) atomic_max(&object->inverted_touched_start, ~offset);
  if (offset + size > object->touched_end) atomic_max(&object->touched_end, offset + size);
}

// Checks one access to memory that other work-items can reach. `what` has its site and kind.
OUTLINED void __track(local Group *group, uint local_id, uint what, uint index, uint address, uint offset, uint size, uint stored) {
  global Object *object = __object(group, index);
  if (!object->race_shadow) return;
  if (group->wants_footprint && object->clock != LOCAL_CLOCK) __widen_footprint(object, offset, size);
  if (group->copy_count) __check_copies(group, local_id, what, index, address, offset, size);
  uint clock = object->clock;
  // A copy is recorded at tick 0, before all of its group's accesses. Conflicts within the group are found through
  // the list of pending copies instead.
  bool is_copy = local_id == COPY_ITEM;
  ulong serial = group->clocks[clock].first + (is_copy ? 0 : local_id);
  ulong stamp = serial << 32 | what | (is_copy ? 0 : group->shifted_tick);
  if (is_copy && group->size == 1) local_id = 0;

  uint shift = object->flags & BYTE_GRANULAR ? 0 : 2;
  uint base = address - offset;
  uint position = offset + (base & 3);
  global ulong *entry = __shadow(base + object->race_shadow + (position >> shift) * SHADOW_ENTRY_BYTES);
  for (uint done = 0; done < size; entry += 2) {
    uint first = (position + done) & ((1u << shift) - 1);
    uint count = min((1u << shift) - first, size - done);
    ulong access = stamp | ((1u << count) - 1) << first;
    uint bytes = stored ? stored + done : 0;
    if (is_copy || !__try_fast_path(group, clock, entry, access, address + done, bytes)) {
      __update_entry(group, local_id, index, offset + done, entry, access, address + done, bytes);
    }
    done += count;
  }
}

// `__track` for one word, in a kernel with no copies. The object's shadow must have an entry for each word, and
// CLOCK must be its clock.
OUTLINED void __track_word(local Group *group, uint local_id, uint what, uint index, uint address, uint offset, uint race_shadow, uint stored) {
  global ulong *entry = __shadow(address + race_shadow + 3 * offset);
  ulong access = upsample(group->clocks[CLOCK].first + local_id, what | group->shifted_tick | BYTES);
  if (CLOCK != LOCAL_CLOCK && group->wants_footprint) __widen_footprint(__object(group, index), offset, 4);
  if (((address | offset) & 3) || !__try_fast_path(group, CLOCK, entry, access, address, stored)) {
    __track(group, local_id, what, index, address, offset, 4, stored);
  }
}
