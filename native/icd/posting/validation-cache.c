// The library's half of the validation cache: the requests that the server will accept again, so that they can be
// posted. It is a set-associative hash table. Everything here needs the connection's lock.
#include "../icd.h"

#include <string.h>

static bool is_valid(const Connection *connection, const CacheEntry *entry) {
  return entry->id && entry->epoch == control_word(connection, LAYOUT_EPOCHS_OFFSET)[entry->id % LAYOUT_EPOCH_COUNT];
}

static bool has_key(const CacheEntry *entry, const Call *call, size_t key_bytes) {
  return entry->opcode == call->header.opcode && entry->key_bytes == key_bytes &&
         !memcmp(entry->key, call->body, key_bytes);
}

// NULL if such a key cannot be cached.
static CacheEntry *set_of(Connection *connection, const Call *call, size_t key_bytes) {
  if (call->body != (const char *)call->small || key_bytes > sizeof((CacheEntry){0}.key)) return NULL;
  uint64_t hash = call->header.opcode;
  for (size_t i = 0; i < key_bytes / 8; i++) hash = (hash ^ hash >> 29 ^ call->small[i]) * 0x9e3779b97f4a7c15;
  return connection->cache[(hash >> 40) % CACHE_SETS];
}

static CacheEntry *find_key(Connection *connection, const Call *call, size_t key_bytes) {
  CacheEntry *set = set_of(connection, call, key_bytes);
  for (int way = 0; set && way < CACHE_WAYS; way++) {
    if (has_key(&set[way], call, key_bytes) && is_valid(connection, &set[way])) return &set[way];
  }
  return NULL;
}

// A key is a whole request, or all but the contents of its last bytes.
CacheEntry *find_in_cache(Connection *connection, const Call *call) {
  CacheEntry *entry = find_key(connection, call, call->size);
  return entry ? entry : find_key(connection, call, call->last_contents);
}

// A query ends with the room for its answer, and the pointers for the answer and its size. Errors are left to the server.
bool answer_from_cache(Connection *connection, const Call *call) {
  size_t key_words = call->size / 8 - 3;
  const CacheEntry *entry = find_key(connection, call, 8 * key_words);
  size_t room = call->small[key_words];
  void *answer = (void *)(uintptr_t)call->small[key_words + 1];
  size_t *answer_bytes = (size_t *)(uintptr_t)call->small[key_words + 2];
  if (!entry || (answer && room < entry->answer_bytes)) return false;
  if (answer) memcpy(answer, (const char *)entry->key + entry->key_bytes, entry->answer_bytes);
  if (answer_bytes) *answer_bytes = entry->answer_bytes;
  return true;
}

void store_argument(Connection *connection, const CacheEntry *entry, const Call *call) {
  if (!entry->block) return;
  char *place = (char *)connection->argument_blocks[entry->block - 1] + entry->offset;
  if (entry->token) memcpy(place, &entry->token, sizeof entry->token);
  // The word before the contents is their size.
  else memcpy(place, call->body + entry->key_bytes, call->small[entry->key_bytes / 8 - 1]);
}

// Carries out ACTION_CACHE for the call that it answers.
void add_to_cache(Connection *connection, const Call *call, const uint64_t **next) {
  CacheEntry entry = {.opcode = call->header.opcode};
  entry.key_bytes = (uint32_t)take_word(next);
  entry.id = (uint32_t)take_word(next);
  entry.epoch = (uint32_t)take_word(next);
  entry.block = (uint32_t)take_word(next);
  entry.offset = (uint32_t)take_word(next);
  entry.token = take_word(next);
  size_t answer_bytes;
  const void *answer = take_bytes(next, &answer_bytes);
  entry.answer_bytes = (uint32_t)answer_bytes;
  CacheEntry *set = set_of(connection, call, entry.key_bytes);
  if (!set || !is_valid(connection, &entry) || entry.key_bytes + answer_bytes > sizeof entry.key) return;

  memcpy(entry.key, call->body, entry.key_bytes);
  memcpy((char *)entry.key + entry.key_bytes, answer, answer_bytes);
  int way = 0;
  while (way < CACHE_WAYS && is_valid(connection, &set[way])) way++;
  set[way < CACHE_WAYS ? (uint32_t)way : entry.id / LAYOUT_EPOCH_COUNT % CACHE_WAYS] = entry;
  store_argument(connection, &entry, call);
}
