// Happens-before race detection with a fixed number of access records for each word, as in ThreadSanitizer. RECORD
// in layout.ts gives their format. A new access is tested against each record of its word. It then replaces the
// records of its own kind that happen before it, or is merged into a concurrent one by widening that record's spread.
//
// One record is usually enough, so first and second records are in separate planes. A word of global memory that
// needs more than two, because work-items share it byte by byte, has them in a block of the spill area. Its first
// record then has no bytes, and its second is the number of the block.

// The local id of a record's work-item. It is not below the group's size if that is in another group.
uint __item_of(local Group *group, uint clock, ulong record) {
  return (uint)(record >> group->item_shift) - group->clocks[clock].first;
}

uint __tick_of(local Group *group, ulong record) {
  return (uint)(record >> group->tick_shift) & group->max_tick;
}

bool __is_same_item(local Group *group, ulong one, ulong other) {
  return (one ^ other) >> group->item_shift == 0;
}

global ulong *__second_record(local Group *group, uint index, global ulong *entry) {
  return entry + __object(group, index)->plane_bytes / RECORD_BYTES;
}

// Whether every access that a record represents happens before the work-item's current one.
bool __is_ordered(local Group *group, uint clock, uint local_id, ulong record) {
  uint other = __item_of(group, clock, record);
  uint spread = record & SPREAD_ALL;
  if (spread != SPREAD_ALL && other < group->size) {
    if (__tick_of(group, record) < group->clocks[clock].ordered_before) return true;
    if (spread == 0 && other == local_id) return true;
  }
  return group->items && local_id != COPY_ITEM && __is_synchronised(group, clock, local_id, record);
}

// Gives null if the spill area is full.
global ulong *__take_spill_block(global State *state) {
  uint number = state->spills_used < state->spill_capacity ? atomic_inc(&state->spills_used) : ~0u;
  if (number < state->spill_capacity) return state->spills + (ulong)number * SPILL_RECORDS;
  state->notices |= OUT_OF_SPILLS;
  return 0;
}

// Stores the records of a word, apart from the first record, which it gives. The last of them is the newest. If
// there is one too many, it replaces the record that can conflict with the fewest kinds of access.
ulong __store_records(global State *state, local ulong *records, uint count, global ulong *second, global ulong *block) {
  if (count > (block ? SPILL_RECORDS : 2)) {
    uint weakest = 0;
    count--;
    for (uint i = 1; i < count; i++) {
      if ((records[i] & KIND) < (records[weakest] & KIND)) weakest = i;
    }
    records[weakest] = records[count];
  }
  if (block) {
    for (uint i = 0; i < SPILL_RECORDS; i++) block[i] = i < count ? records[i] : 0;
    *second = (block - state->spills) / SPILL_RECORDS;
    return records[0] >> 32 << 32 | KIND | HAS_MORE;
  }
  if (count < 2) return count ? records[0] : 0;
  *second = records[1];
  return records[0] | HAS_MORE;
}

// Tests an access against the records of a word, and then adds it to them. `head` is the first record, and the
// result replaces it. `changed` has a bit for each byte whose value a store alters.
ulong __check_race(local Group *group, uint local_id, uint index, ulong offset, ulong head, global ulong *second, ulong access, uint changed) {
  global State *state = group->state;
  uint clock = __object(group, index)->clock;
  uint oldest = group->clocks[clock].oldest;
  uint bytes = access & BYTES;
  uint kind = access & KIND;
  bool has_more = head >> 32 >= oldest && (head & HAS_MORE);
  global ulong *block = has_more && !(head & BYTES) ? state->spills + *second * SPILL_RECORDS : 0;
  local ulong *records = group->records;
  uint count = 0;
  bool is_recorded = local_id == COPY_ITEM && clock == LOCAL_CLOCK;
  bool has_raced = false;

  for (uint i = 0; i < (block ? SPILL_RECORDS : 1 + has_more); i++) {
    ulong record = block ? block[i] : i ? *second : head & ~(ulong)HAS_MORE;
    if (record >> 32 < oldest) continue;
    uint shared = record & bytes;
    if (shared) {
      uint other = __item_of(group, clock, record);
      bool is_same_kind = (record & KIND) == kind;
      bool are_stores = is_same_kind && kind == KIND;
      bool differs = are_stores && ((changed & shared) || (record & MIXED));
      bool is_ordered = __is_ordered(group, clock, local_id, record);
      if (!is_ordered && !has_raced && ((record | kind) & KIND) == KIND && (differs || !are_stores || state->reports_same_values)) {
        uint site = ((uint)access & ((1u << group->tick_shift) - 1)) >> SITE_SHIFT;
        ulong item = group->first_item + other;
        __report(group, local_id, 2 * site, RACE, item << 32 | index, offset + ctz(shared), record);
        has_raced = true;
      }
      if (is_ordered ? is_same_kind || (kind == KIND && !(record & PLAIN)) : differs) {
        if (is_ordered && differs && __tick_of(group, record ^ access) == 0) access |= MIXED;
        record &= ~(ulong)shared;
      } else if (is_same_kind && shared == bytes && (local_id != COPY_ITEM || other >= group->size)) {
        bool is_near = group->items && other / __CLEAT_SUB_GROUP_SIZE__ == local_id / __CLEAT_SUB_GROUP_SIZE__;
        uint spread = other >= group->size ? SPREAD_ALL : is_near ? SPREAD_SUB_GROUP : SPREAD_GROUP;
        if (spread > (record & SPREAD_ALL)) record = (record & ~(ulong)SPREAD_ALL) | spread;
        is_recorded = true;
      }
    }
    if (record & BYTES) records[count++] = record;
  }

  for (uint i = 0; i < count && !is_recorded; i++) {
    is_recorded = ((records[i] ^ access) & ~(ulong)BYTES) == 0;
    if (is_recorded) records[i] |= access;
  }
  if (!is_recorded) records[count++] = access;
  if (count > 2 && !block && clock != LOCAL_CLOCK) block = __take_spill_block(state);
  return __store_records(state, records, count, second, block);
}

// The slow path, under the word's lock. `stored` is the address of a plain store's bytes. They are written to
// memory under the lock, so that the next thread to store there compares with the right value.
OUTLINED void __update_entry(local Group *group, uint local_id, uint index, ulong offset, global ulong *entry, ulong access, ulong address, ulong stored) {
  uint clock = __object(group, index)->clock;
  bool is_shared = clock != LOCAL_CLOCK;
  uint first = ctz((uint)access);
  uint count = stored ? popcount((uint)access & BYTES) : 0;
  ulong head = *entry;
  while (is_shared && !__try_lock_entry(entry, head, group->clocks[clock].oldest)) head = *(volatile global ulong *)entry;
  uint changed = 0;
  #pragma unroll 1
  for (uint i = 0; i < count; i++) {
    uchar *byte = __data(address + i);
    uchar value = *(uchar *)__data(stored + i);
    changed |= (*byte != value) << (first + i);
    if (is_shared) *byte = value;
  }
  head = __check_race(group, local_id, index, offset - first, head, __second_record(group, index, entry), access, changed);
  if (is_shared) __unlock_entry(entry, head);
  else *entry = head;
}

// Fails unless the first record is still `head`. The lower word of an expired record means nothing, so the lock is a
// live record with no bytes.
bool __try_lock_entry(global ulong *entry, ulong head, uint oldest) {
  bool is_live = head >> 32 >= oldest;
  if (is_live && (head & LOCKED)) return false;
  return atom_cmpxchg(entry, head, (is_live ? head : (ulong)oldest << 32) | LOCKED) == head;
}

void __unlock_entry(global ulong *entry, ulong head) {
  atomic_store_explicit((global atomic_ulong *)entry, head, memory_order_release, memory_scope_device);
}

// Whether a live record already represents this read or atomic, so that nothing need be added.
bool __subsumes(local Group *group, uint clock, ulong record, ulong access) {
  uint spread = record & SPREAD_ALL;
  if (((record ^ access) & KIND) || (access & ~record & BYTES)) return false;
  if (spread == SPREAD_ALL) return true;
  if (__item_of(group, clock, record) >= group->size || __tick_of(group, record) < group->clocks[clock].ordered_before) return false;
  return spread == SPREAD_GROUP || (record ^ access) >> group->tick_shift == 0;
}

// Makes the access a word's first record or, given `second`, its second. Fails if another thread has changed `head`.
bool __claim(global ulong *entry, global ulong *second, ulong head, uint oldest, ulong access, ulong address, ulong stored) {
  if (stored && (access & BYTES) != BYTES) return false;
  if (!second && !stored) return atom_cmpxchg(entry, head, access) == head;
  if (!__try_lock_entry(entry, head, oldest)) return false;
  if (second) *second = access;
  if (stored) *(uint *)__data(address) = *(uint *)__data(stored);
  __unlock_entry(entry, second ? head | HAS_MORE : access);
  return true;
}

// Handles the common cases that cannot be races: the first access to a word, a second by the same work-item, and
// another reader. Gives false if the slow path is needed.
__attribute__((always_inline)) bool __try_fast_path(local Group *group, uint clock, uint index, global ulong *entry, ulong access, ulong address, ulong stored) {
  uint oldest = group->clocks[clock].oldest;
  ulong head = *entry;
  global ulong *second = 0;
  if (head >> 32 >= oldest) {
    bool is_own = __is_same_item(group, head, access);
    if (head & HAS_MORE) {
      if (stored) return false;
      ulong more = *__second_record(group, index, entry);
      bool is_harmless = ((head | access) & KIND) != KIND || ((more & SPREAD_ALL) == 0 && is_own);
      return more >> 32 >= oldest && is_harmless && __subsumes(group, clock, more, access);
    }
    if (((head ^ access) & KIND) == 0) {
      if (stored) return false;
      if (clock != LOCAL_CLOCK || group->items || ((head ^ access) & BYTES)) return __subsumes(group, clock, head, access);
      if (!is_own) *entry = head | SPREAD_GROUP;
      return true;
    }
    if (!is_own || (head & SPREAD_ALL)) return false;
    second = __second_record(group, index, entry);
  }
  if (clock != LOCAL_CLOCK) return __claim(entry, second, head, oldest, access, address, stored);
  if (second) *second = access;
  *entry = second ? head | HAS_MORE : access;
  return true;
}

OUTLINED void __widen_footprint(global Object *object, ulong offset, uint size) {
  if (~offset > object->inverted_touched_start) atom_max(&object->inverted_touched_start, ~offset);
  if (offset + size > object->touched_end) atom_max(&object->touched_end, offset + size);
}

// Checks one access to memory that other work-items can reach. `what` has its site and kind.
OUTLINED void __track(local Group *group, uint local_id, uint what, uint index, ulong address, ulong offset, uint size, ulong stored) {
  global Object *object = __object(group, index);
  if (!object->race_shadow) return;
  if (group->wants_footprint && object->clock != LOCAL_CLOCK) __widen_footprint(object, offset, size);
  if (group->copy_count) __check_copies(group, local_id, what, index, address, offset, size);
  uint clock = object->clock;
  // A copy is recorded at tick 0, before all of its group's accesses. Conflicts within the group are found through
  // the list of pending copies instead.
  bool is_copy = local_id == COPY_ITEM;
  ulong stamp = is_copy ? (ulong)group->clocks[clock].first << group->item_shift : group->clocks[clock].stamp + ((ulong)local_id << group->item_shift);
  if (is_copy && group->size == 1) local_id = 0;

  uint shift = object->flags & BYTE_GRANULAR ? 0 : 2;
  ulong base = address - offset;
  ulong position = offset + (base & 3);
  global ulong *entry = __shadow(base + object->race_shadow + (position >> shift) * RECORD_BYTES);
  for (uint done = 0; done < size; entry++) {
    uint first = (position + done) & ((1u << shift) - 1);
    uint count = min((1u << shift) - first, size - done);
    ulong access = stamp | what | ((1u << count) - 1) << first;
    ulong bytes = stored ? stored + done : 0;
    if (is_copy || !__try_fast_path(group, clock, index, entry, access, address + done, bytes)) {
      __update_entry(group, local_id, index, offset + done, entry, access, address + done, bytes);
    }
    done += count;
  }
}

// `__track` for one word, in a kernel with no copies. The object's shadow must have a record for each word, and
// CLOCK must be its clock.
OUTLINED void __track_word(local Group *group, uint local_id, uint what, uint index, ulong address, ulong offset, ulong race_shadow, ulong stored) {
  global ulong *entry = __shadow(address + race_shadow + offset);
  ulong access = (group->clocks[CLOCK].stamp + ((ulong)local_id << group->item_shift)) | what | BYTES;
  if (CLOCK != LOCAL_CLOCK && group->wants_footprint) __widen_footprint(__object(group, index), offset, 4);
  if (((address | offset) & 3) || !__try_fast_path(group, CLOCK, index, entry, access, address, stored)) {
    __track(group, local_id, what, index, address, offset, 4, stored);
  }
}
