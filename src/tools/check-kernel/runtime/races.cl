// Data races. A cell remembers enough of the accesses to one word to judge any later one: see
// RECORD in layout.ts. A new access is tested against each record, then replaces those of its own
// kind that it is ordered after, or joins one that it is not by widening its spread.
//
// Two records nearly always do. A cell in global memory that needs more, because work-items share
// the word byte by byte, becomes a record of no bytes and the number of a block of spilled records.

// Whether all that a record stands for comes before what `lane` does now.
bool __is_ordered(local Group *group, uint clock, uint lane, ulong record) {
  uint other = (uint)(record >> 32) - group->clocks[clock].first;
  uint tick = (uint)record >> group->state->tick_shift;
  uint spread = record & SPREAD_ALL;
  if (spread != SPREAD_ALL && other < group->size) {
    if (tick < group->clocks[clock].ordered_before) return true;
    if (spread == 0 && other == lane) return true;
  }
  return group->lanes && lane != COPY_LANE && __is_synchronised(group, clock, lane, record);
}

// Gives the block, or null if there are no more.
global ulong *__spill(global State *state, global ulong *cell, ulong mine) {
  uint number = state->spills_used < state->spill_capacity ? atomic_inc(&state->spills_used) : ~0u;
  if (number >= state->spill_capacity) return 0;
  global ulong *block = state->spills + number * SPILL_RECORDS;
  for (uint i = 0; i < SPILL_RECORDS; i++) block[i] = i < 2 ? cell[i] : 0;
  cell[0] = (mine >> 32 << 32) | KIND | LOCKED;
  cell[1] = number;
  return block;
}

// With no room left, the record that conflicts with the least gives way.
global ulong *__weakest(global ulong *records, uint count) {
  global ulong *weakest = records;
  for (uint i = 1; i < count; i++) {
    if ((records[i] & KIND) < (*weakest & KIND)) weakest = records + i;
  }
  return weakest;
}

// `changed` has the bytes whose value a store alters. The first record keeps its lock throughout.
void __judge_access(local Group *group, uint lane, uint index, uint offset, global ulong *cell, ulong mine, uint changed) {
  global State *state = group->state;
  uint clock = group->objects[index].clock;
  uint first = group->clocks[clock].first;
  uint oldest = group->clocks[clock].oldest;
  uint bytes = mine & BYTES;
  uint kind = mine & KIND;
  bool is_spilled = cell[0] >> 32 >= oldest && (cell[0] & BYTES) == 0;
  global ulong *records = is_spilled ? state->spills + (uint)cell[1] * SPILL_RECORDS : cell;
  uint count = is_spilled ? SPILL_RECORDS : 2;
  global ulong *place = 0;
  global ulong *twin = 0;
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
      bool is_ordered = __is_ordered(group, clock, lane, record);
      if (!is_ordered && !has_raced && ((record | kind) & KIND) == KIND && (differs || !are_stores || state->reports_same_values)) {
        uint site = ((uint)mine & ((1u << state->tick_shift) - 1)) >> SITE_SHIFT;
        ulong item = group->first_item + other;
        __report(group, lane, 2 * site, RACE, item << 32 | index, offset + ctz(shared), record);
        has_raced = true;
      }
      if (is_ordered ? is_same_kind || (kind == KIND && !(record & PLAIN)) : differs) {
        if (is_ordered && differs && (uint)(record ^ mine) >> state->tick_shift == 0) mine |= MIXED;
        record &= ~(ulong)shared;
        record = record & BYTES ? record : LOCKED;
      } else if (is_same_kind && shared == bytes && (lane != COPY_LANE || other >= group->size)) {
        bool is_near = group->lanes && other / __CLEAT_SUB_GROUP_SIZE__ == lane / __CLEAT_SUB_GROUP_SIZE__;
        uint spread = other >= group->size ? SPREAD_ALL : is_near ? SPREAD_SUB_GROUP : SPREAD_GROUP;
        if (spread > (record & SPREAD_ALL)) record = (record & ~(ulong)SPREAD_ALL) | spread;
        is_kept = true;
      }
      records[i] = record;
    }
    if (record >> 32 < oldest) place = place ? place : records + i;
    else if (((record ^ mine) & ~(ulong)(BYTES | LOCKED)) == 0) twin = records + i;
  }

  if (is_kept || (lane == COPY_LANE && clock == LOCAL_CLOCK)) return;
  if (twin) {
    *twin |= mine;
    return;
  }
  if (!place && !is_spilled && clock != LOCAL_CLOCK) {
    global ulong *block = __spill(state, cell, mine);
    if (block) place = block + 2;
    else state->notices |= OUT_OF_SPILLS;
  }
  *(place ? place : __weakest(records, count)) = mine | LOCKED;
}

// `stored` is where the bytes of a plain store are. They go into memory under the cell's lock, so
// that the next thread to store there compares its value with the right one.
OUTLINED void __update_cell(local Group *group, uint lane, uint index, uint offset, global ulong *cell, ulong mine, uint address, uint stored) {
  bool is_shared = group->objects[index].clock != LOCAL_CLOCK;
  uint first = ctz((uint)mine);
  uint count = stored ? popcount((uint)mine & BYTES) : 0;
  if (is_shared) {
    while (atomic_fetch_or((global atomic_uint *)cell, LOCKED) & LOCKED) {}
  }
  uint changed = 0;
  #pragma unroll 1
  for (uint i = 0; i < count; i++) {
    global uchar *byte = __pointer(address + i);
    uchar value = *(global uchar *)__pointer(stored + i);
    changed |= (*byte != value) << (first + i);
    if (is_shared) *byte = value;
  }
  __judge_access(group, lane, index, offset - first, cell, mine, changed);
  if (is_shared) atomic_store((global atomic_uint *)cell, (uint)*cell & ~LOCKED);
}

// Whether a record that has not expired already stands for this read or atomic too.
bool __stands_for(local Group *group, uint clock, ulong record, ulong mine) {
  uint spread = record & SPREAD_ALL;
  if (((record ^ mine) & KIND) || (mine & ~record & BYTES)) return false;
  if (spread == SPREAD_ALL) return true;
  uint serial = record >> 32;
  uint tick = (uint)record >> group->state->tick_shift;
  if (serial - group->clocks[clock].first >= group->size || tick < group->clocks[clock].ordered_before) return false;
  return spread == SPREAD_GROUP || (serial == mine >> 32 && tick == group->tick);
}

// Puts a record in an empty place of a cell whose first record is still `one`, unless another thread interferes.
bool __claim(global ulong *cell, uint place, ulong one, ulong two, ulong mine, uint address, uint stored) {
  if ((one & LOCKED) || (stored && (mine & BYTES) != BYTES)) return false;
  if (place == 0 && !stored) return atom_cmpxchg(cell, one, mine) == one;
  if (atom_cmpxchg(cell, one, one | LOCKED) != one) return false;
  bool is_unchanged = cell[1] == two;
  if (is_unchanged) {
    cell[place] = mine | LOCKED;
    if (stored) *(global uint *)__pointer(address) = *(global uint *)__pointer(stored);
  }
  atomic_store((global atomic_uint *)cell, (uint)*cell & ~LOCKED);
  return is_unchanged;
}

// Settles the usual cases, where there is plainly no race: the first access to a word, a
// work-item's second, and one more reader.
__attribute__((always_inline)) bool __settle(local Group *group, uint clock, global ulong *cell, ulong mine, uint address, uint stored) {
  uint oldest = group->clocks[clock].oldest;
  ulong one = cell[0];
  ulong two = cell[1];
  bool is_one_live = one >> 32 >= oldest;
  if (two >> 32 >= oldest) {
    bool is_harmless = !is_one_live || ((one | mine) & KIND) != KIND || ((two & SPREAD_ALL) == 0 && one >> 32 == mine >> 32);
    return !stored && is_harmless && __stands_for(group, clock, two, mine);
  }
  if (is_one_live && ((one ^ mine) & KIND) == 0) {
    if (stored) return false;
    if (clock != LOCAL_CLOCK || group->lanes || ((one ^ mine) & BYTES)) return __stands_for(group, clock, one, mine);
    if (one >> 32 != mine >> 32) cell[0] = one | SPREAD_GROUP;
    return true;
  }
  if (is_one_live && (one >> 32 != mine >> 32 || (one & SPREAD_ALL) || !(one & BYTES))) return false;
  if (clock != LOCAL_CLOCK) return __claim(cell, is_one_live, one, two, mine, address, stored);
  cell[is_one_live] = mine;
  return true;
}

// Every access to memory that another work-item may touch comes here, with its site and kind in `what`.
OUTLINED void __track(local Group *group, uint lane, uint what, uint index, uint address, uint offset, uint size, uint stored) {
  global Object *object = group->objects + index;
  if (!object->cells) return;
  if (group->copy_count) __check_copies(group, lane, what, index, address, offset, size);
  uint clock = object->clock;
  // A copy's accesses seem to the group to come before all of its own. The list of copies sees to the rest.
  bool is_copy = lane == COPY_LANE;
  ulong serial = group->clocks[clock].first + (is_copy ? 0 : lane);
  ulong stamp = serial << 32 | what | (is_copy ? 0 : group->shifted_tick);
  if (is_copy && group->size == 1) lane = 0;

  uint shift = object->flags & BYTE_CELLS ? 0 : 2;
  uint base = address - offset;
  uint position = offset + (base & 3);
  global ulong *cell = __pointer(base + object->cells + (position >> shift) * CELL_BYTES);
  for (uint done = 0; done < size; cell += 2) {
    uint first = (position + done) & ((1u << shift) - 1);
    uint count = min((1u << shift) - first, size - done);
    ulong mine = stamp | ((1u << count) - 1) << first;
    uint bytes = stored ? stored + done : 0;
    if (is_copy || !__settle(group, clock, cell, mine, address + done, bytes)) {
      __update_cell(group, lane, index, offset + done, cell, mine, address + done, bytes);
    }
    done += count;
  }
}

// The same for one word of an object whose cells are by word and go by CLOCK, in a kernel with no copies.
OUTLINED void __track_word(local Group *group, uint lane, uint what, uint index, uint address, uint offset, uint cells, uint stored) {
  global ulong *cell = __pointer(address + cells + 3 * offset);
  ulong mine = upsample(group->clocks[CLOCK].first + lane, what | group->shifted_tick | BYTES);
  if (((address | offset) & 3) || !__settle(group, CLOCK, cell, mine, address, stored)) {
    __track(group, lane, what, index, address, offset, 4, stored);
  }
}
