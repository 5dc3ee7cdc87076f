// The library's copy of each kernel's arguments, and the keys under which the validation cache knows a launch.
// Everything here needs the connection's lock.
//
// The exact key names a kernel object and all the sizes. The general key leaves out whatever cannot make a launch
// fail: it names the kernel's class, says only whether the local size divides the global size, and has no wait list.
#include "../icd.h"

#include <string.h>

// Those of a launch's request that come before its three arrays of sizes.
enum { QUEUE_WORD, KERNEL_WORD, DIMENSIONS_WORD, FIRST_ARRAY_WORD };
enum { OFFSETS, GLOBAL_SIZES, LOCAL_SIZES, ARRAY_COUNT };

// Larger launches are left to the server, which checks for overflow.
static const double MAX_GENERAL_ITEMS = 0x1p52;
static const uint64_t MAX_GENERAL_OFFSET = 1ull << 62;
static const uint64_t ZOBRIST_SEED = 0x5851f42d4c957f2d;

// The object must be alive. NULL if it is not a kernel that has a block.
KernelArguments *arguments_of(Connection *connection, uint64_t kernel) {
  Cell *cell = cell_of(connection, kernel);
  if (!cell || !cell->block) return NULL;
  bool is_new = cell->block & LAYOUT_NEW_BLOCK;
  if (is_new) cell->block ^= LAYOUT_NEW_BLOCK;
  KernelArguments *arguments = &connection->kernel_arguments[cell->block - 1];
  if (is_new) memset(arguments, 0, sizeof *arguments);
  return arguments;
}

void store_argument(Connection *connection, const Call *call, const ArgumentPlace *place) {
  const uint64_t *request = (const uint64_t *)call->body;
  KernelArguments *arguments = arguments_of(connection, request[0]);
  if (!arguments) return;
  memcpy((char *)arguments->block + place->offset, call->body + place->source, place->size);
  uint32_t end_word = (uint32_t)(padded(place->offset + place->size) / 8);
  if (end_word > arguments->used_words) arguments->used_words = end_word;

  uint64_t index = request[1], term = mix(mix(ZOBRIST_SEED, index), place->decides_launch ? request[place->source / 8] : 0);
  arguments->state ^= arguments->terms[index] ^ term;
  arguments->terms[index] = term;
}

void copy_arguments(Connection *connection, uint64_t clone, uint64_t source) {
  KernelArguments *to = arguments_of(connection, clone), *from = arguments_of(connection, source);
  if (to && from) *to = *from;
  else if (to) cell_of(connection, clone)->block = 0;
}

// A scalar that happens to look like a released handle only makes the launch wait for the server.
static bool has_released_argument(const Connection *connection, const KernelArguments *arguments) {
  for (size_t i = 0; i < arguments->used_words; i++) {
    const Cell *cell = cell_of(connection, arguments->block[i]);
    if (cell && !cell->references) return true;
  }
  return false;
}

// Gives the words of an array in a request, or NULL if it is, and steps past it.
static uint64_t *take_array(uint64_t **next) {
  uint64_t size = *(*next)++, *words = *next;
  if (size == UINT64_MAX) return NULL;
  *next += size / 8;
  return words;
}

static bool generalise_sizes(uint64_t *const arrays[ARRAY_COUNT], size_t dimensions) {
  uint64_t *offsets = arrays[OFFSETS], *global = arrays[GLOBAL_SIZES], *local = arrays[LOCAL_SIZES];
  double items = 1;
  for (size_t axis = 0; axis < dimensions; axis++) {
    if (!global || !global[axis] || (local && !local[axis])) return false;
    if (offsets && offsets[axis] > MAX_GENERAL_OFFSET) return false;
    items *= (double)global[axis];
    global[axis] = local && global[axis] % local[axis];
    if (offsets) offsets[axis] = 0;
  }
  return items <= MAX_GENERAL_ITEMS;
}

// A count, and then an array. It may hold only events of the launch's own queue.
static bool is_plain_wait_list(const Connection *connection, uint64_t *list, uint64_t queue) {
  uint64_t count = *list++;
  const uint64_t *events = take_array(&list);
  for (size_t i = 0; events && i < count; i++) {
    const Cell *cell = cell_of(connection, events[i]);
    if (!cell || !is_event_cell(connection, cell) || !cell->references) return false;
    if (cell->class != cell_of(connection, queue)->class) return false;
  }
  return !count == !events;
}

// Leaves out a key that the launch cannot have.
void make_launch_keys(Connection *connection, Call *call) {
  uint64_t *request = (uint64_t *)call->body, queue = request[QUEUE_WORD], class = request[KERNEL_WORD];
  if (!cell_of(connection, queue) || request[DIMENSIONS_WORD] > 3) return;
  if (!replace_by_class(connection, &queue) || !replace_by_class(connection, &class)) return;
  const KernelArguments *arguments = arguments_of(connection, request[KERNEL_WORD]);
  if (!arguments || has_released_argument(connection, arguments)) return;

  Key *exact = &call->keys[KEY_EXACT], *general = &call->keys[KEY_GENERAL];
  uint64_t *wait_list = request + FIRST_ARRAY_WORD, *arrays[ARRAY_COUNT];
  for (int i = 0; i < ARRAY_COUNT; i++) {
    const uint64_t *array = take_array(&wait_list);
    arrays[i] = array ? general->words + (array - request) : NULL;
  }
  if (!is_plain_wait_list(connection, wait_list, request[QUEUE_WORD])) return;

  exact->opcode = general->opcode = call->header.opcode;
  uint32_t count = (uint32_t)(wait_list - request);
  memcpy(exact->words, request, 8 * count);
  exact->words[QUEUE_WORD] = queue;
  memcpy(general->words, exact->words, 8 * count);
  exact->words[KERNEL_WORD] += arguments->state;
  general->words[KERNEL_WORD] = class + arguments->state;
  if (!*wait_list) exact->count = count;
  if (generalise_sizes(arrays, request[DIMENSIONS_WORD])) general->count = count;
}

// Whether the launch has been made before, probably. One that never recurs is not worth an exact entry.
bool recurs(Connection *connection, const Key *exact) {
  if (!exact->count) return false;
  uint32_t hash = hash_key(exact), *seen = &connection->seen_launches[hash % SEEN_COUNT];
  bool was_seen = *seen == hash;
  *seen = hash;
  return was_seen;
}
