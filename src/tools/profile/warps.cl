// Simulates a GPU's warps, from work-items that run one after another.
//
// The work-items of a warp that reach one site in the same iteration of every loop around it make one request,
// which a hash table collects. Between barriers a warp's work-items run consecutively, so the table is emptied, by
// a change of epoch, whenever another warp runs.

// Gives a number that is unique in the launch. The last launch may have ended with the same one, so the epoch
// changes.
ulong __warp_number(global Table *table) {
  ulong group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
  uint item = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
  if (item == 0) table->epoch++;
  return (group << 16) + item / WARP_SIZE;
}

void __count(global Counters *counters) { counters->executions++; }

void __count_bytes(global Counters *counters, uint bytes) { counters->executions += bytes; }

// Adds a work-item to its warp's request. Gives the request if `value` is new to it, and otherwise null.
global Request *__join(global Counters *counters, global Table *table, ulong warp, ulong iteration, uint value) {
  if (table->warp != warp) {
    table->warp = warp;
    table->epoch++;
  }
  counters->executions++;
  uint site = (uint)(ulong)counters / sizeof(Counters);
  uint slot = site + (uint)iteration * 67;
  for (uint probe = 0; probe < MAX_PROBES; probe++, slot += 40503) {
    global Request *request = &table->requests[slot % TABLE_SIZE];
    if (request->epoch != table->epoch) {
      request->epoch = table->epoch;
      request->iteration = iteration;
      request->site = site;
      request->distinct = request->cost = request->penalty = request->excess_sectors = 0;
      counters->requests++;
    } else if (request->site != site || request->iteration != iteration) {
      continue;
    }
    for (uint i = request->distinct; i-- > 0;) {
      if (request->values[i] == value) return 0;
    }
    if (request->distinct == WARP_SIZE) return 0;
    request->values[request->distinct++] = value;
    return request;
  }
  counters->unmatched++;
  return 0;
}

// A request's penalty changes as its work-items arrive, so the total gets the difference.
void __set_penalty(global Counters *counters, global Request *request, uint penalty) {
  counters->penalty += (long)penalty - (long)request->penalty;
  request->penalty = penalty;
}

OUTLINED void __note_branch(global Counters *counters, global Table *table, ulong warp, ulong iteration, uint target) {
  global Request *request = __join(counters, table, warp, iteration, target);
  if (request) __set_penalty(counters, request, request->distinct > 1);
}

OUTLINED void __note_global(global Counters *counters, global Table *table, ulong warp, ulong iteration, uint address, uint size) {
  global Request *request = __join(counters, table, warp, iteration, address);
  if (!request) return;
  bool is_new_sector = true;
  for (uint i = request->distinct - 1; is_new_sector && i-- > 0;) {
    is_new_sector = request->values[i] / SECTOR_BYTES != address / SECTOR_BYTES;
  }
  if (is_new_sector) request->cost += (size + SECTOR_BYTES - 1) / SECTOR_BYTES;
  // One extra sector is allowed, for a contiguous run that starts in the middle of one.
  uint excess = sub_sat(request->cost, (request->distinct * size + SECTOR_BYTES - 1) / SECTOR_BYTES);
  if (excess == 1) excess = 0;
  __set_penalty(counters, request, excess > 0);
  counters->excess_sectors += (long)excess - (long)request->excess_sectors;
  request->excess_sectors = excess;
}

OUTLINED void __note_local(global Counters *counters, global Table *table, ulong warp, ulong iteration, uint address, uint size) {
  global Request *request = __join(counters, table, warp, iteration, address / 4);
  if (!request) return;
  uint in_bank = 0;
  for (uint i = 0; i < request->distinct; i++) in_bank += request->values[i] % BANKS == address / 4 % BANKS;
  request->cost = max(request->cost, in_bank);
  uint fewest_passes = (request->distinct * ((size + 3) / 4) + BANKS - 1) / BANKS;
  __set_penalty(counters, request, sub_sat(request->cost, fewest_passes));
}
