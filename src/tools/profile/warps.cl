// Works out what a GPU's warps would do, from work-items that run one after another.
//
// The work-items of a warp that reach one site in the same iteration of every loop around it make
// one request, which a hash table gathers. A warp's work-items run in a row between barriers, so
// the whole table is free again, by a change of epoch, as soon as another warp runs.

#define OUTLINED __attribute__((noinline))
#define SECTOR_BYTES 32u
#define BANKS 32u
#define PROBES 16

typedef struct {
  ulong executions, requests, hurt, unmatched;
} Counters;

typedef struct {
  ulong epoch, iteration;
  uint site, distinct;
  // Sectors touched, or the most words in one bank.
  uint cost;
  uint hurt;
  uint values[WARP_SIZE];
} Request;

typedef struct {
  ulong warp, epoch;
  Request requests[TABLE_SIZE];
} Table;

// Unique in the launch. The launch before may have ended with the same number, hence the new epoch.
ulong warp_number(global Table *table) {
  ulong group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
  uint item = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
  if (item == 0) table->epoch++;
  return (group << 16) + item / WARP_SIZE;
}

void count(global Counters *counters) { counters->executions++; }

void count_bytes(global Counters *counters, uint bytes) { counters->executions += bytes; }

// Gives the request if `value` is new to it.
static global Request *join(global Counters *counters, global Table *table, ulong warp, ulong iteration, uint value) {
  if (table->warp != warp) {
    table->warp = warp;
    table->epoch++;
  }
  counters->executions++;
  uint site = (uint)(ulong)counters / sizeof(Counters);
  uint slot = site + (uint)iteration * 67;
  for (int probe = 0; probe < PROBES; probe++, slot += 40503) {
    global Request *request = &table->requests[slot % TABLE_SIZE];
    if (request->epoch != table->epoch) {
      request->epoch = table->epoch;
      request->iteration = iteration;
      request->site = site;
      request->distinct = request->cost = request->hurt = 0;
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

// The verdict on a request changes as its work-items arrive, so the total follows it.
static void judge(global Counters *counters, global Request *request, uint hurt) {
  counters->hurt += (long)hurt - (long)request->hurt;
  request->hurt = hurt;
}

OUTLINED void note_branch(global Counters *counters, global Table *table, ulong warp, ulong iteration, uint way) {
  global Request *request = join(counters, table, warp, iteration, way);
  if (request) judge(counters, request, request->distinct > 1);
}

OUTLINED void note_global(global Counters *counters, global Table *table, ulong warp, ulong iteration, uint address,
                          uint size) {
  global Request *request = join(counters, table, warp, iteration, address);
  if (!request) return;
  bool is_new_sector = true;
  for (uint i = request->distinct - 1; is_new_sector && i-- > 0;) {
    is_new_sector = request->values[i] / SECTOR_BYTES != address / SECTOR_BYTES;
  }
  if (is_new_sector) request->cost += (size + SECTOR_BYTES - 1) / SECTOR_BYTES;
  // One more than the fewest allows for a run that starts in mid-sector.
  judge(counters, request, request->cost > (request->distinct * size + SECTOR_BYTES - 1) / SECTOR_BYTES + 1);
}

OUTLINED void note_local(global Counters *counters, global Table *table, ulong warp, ulong iteration, uint address,
                         uint size) {
  global Request *request = join(counters, table, warp, iteration, address / 4);
  if (!request) return;
  uint in_bank = 0;
  for (uint i = 0; i < request->distinct; i++) in_bank += request->values[i] % BANKS == address / 4 % BANKS;
  request->cost = max(request->cost, in_bank);
  uint fewest_passes = (request->distinct * ((size + 3) / 4) + BANKS - 1) / BANKS;
  judge(counters, request, sub_sat(request->cost, fewest_passes));
}
