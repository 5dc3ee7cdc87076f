// The library's half of the validation cache: the requests that the server will accept again, so that they can be
// posted. It is a set-associative hash table. Everything here needs the connection's lock.
#include "../icd.h"

#include <string.h>

// A query ends with the room for its answer, and the pointers for the answer and its size.
enum { QUERY_OUTPUT_WORDS = 3 };

static bool is_valid(const Connection *connection, const CacheEntry *entry) {
  return entry->key.count && (!entry->epoch || entry->epoch == *control_word(connection, LAYOUT_EPOCH_OFFSET));
}

static bool has_key(const CacheEntry *entry, const Key *key) {
  return entry->key.opcode == key->opcode && entry->key.count == key->count &&
         !memcmp(entry->key.words, key->words, 8 * key->count);
}

uint32_t hash_key(const Key *key) {
  uint64_t hash = key->opcode;
  for (size_t i = 0; i < key->count; i++) hash = mix(hash, key->words[i]);
  return (uint32_t)(hash >> 32);
}

CacheEntry *find_in_cache(Connection *connection, const Key *key) {
  if (!key->count) return NULL;
  CacheEntry *set = connection->cache[hash_key(key) % CACHE_SETS];
  for (int way = 0; way < CACHE_WAYS; way++) {
    if (has_key(&set[way], key) && is_valid(connection, &set[way])) return &set[way];
  }
  return NULL;
}

// Makes one of the call's keys from its first words, with each handle replaced by its class, and looks that up.
CacheEntry *find_by_class(Connection *connection, Call *call, KeyKind kind, size_t count) {
  Key *key = &call->keys[kind];
  if (count > KEY_WORDS) return NULL;
  memcpy(key->words, call->body, 8 * count);
  for (size_t i = 0; i < count; i++) {
    if (!replace_by_class(connection, &key->words[i])) return NULL;
  }
  key->opcode = call->header.opcode;
  key->count = (uint32_t)count;
  return find_in_cache(connection, key);
}

const void *payload_of(const CacheEntry *entry) { return entry->key.words + entry->key.count; }

// Errors are left to the server.
bool answer_from_cache(Connection *connection, Call *call) {
  size_t count = call->size / 8 - QUERY_OUTPUT_WORDS;
  const CacheEntry *entry = find_by_class(connection, call, KEY_GENERAL, count);
  size_t room = call->small[count];
  void *answer = (void *)(uintptr_t)call->small[count + 1];
  size_t *answer_bytes = (size_t *)(uintptr_t)call->small[count + 2];
  if (!entry || (answer && room < entry->payload_bytes)) return false;
  if (answer) memcpy(answer, payload_of(entry), entry->payload_bytes);
  if (answer_bytes) *answer_bytes = entry->payload_bytes;
  return true;
}

static CacheEntry *make_room(Connection *connection, const Key *key) {
  CacheEntry *same = find_in_cache(connection, key), *set = connection->cache[hash_key(key) % CACHE_SETS];
  if (same) return same;
  for (int way = 0; way < CACHE_WAYS; way++) {
    if (!is_valid(connection, &set[way])) return &set[way];
  }
  return &set[connection->evictions++ % CACHE_WAYS];
}

// Carries out ACTION_CACHE for the call that it answers.
void add_to_cache(Connection *connection, const Call *call, const uint64_t **next) {
  KeyKind kind = (KeyKind)take_word(next);
  CacheEntry entry = {.key = call->keys[kind]};
  entry.id = (uint32_t)take_word(next);
  entry.epoch = (uint32_t)take_word(next);
  size_t payload_bytes;
  const void *payload = take_bytes(next, &payload_bytes);
  if (call->kind == CALL_SETS_ARGUMENT) store_argument(connection, call, payload);
  if (!is_valid(connection, &entry) || 8 * entry.key.count + payload_bytes > sizeof entry.key.words) return;

  entry.payload_bytes = (uint32_t)payload_bytes;
  // An exact entry for a launch asks at once for a prepared launch.
  entry.posts_left = kind == KEY_GENERAL ? LAYOUT_POSTS_BETWEEN_WAITS : 0;
  memcpy(entry.key.words + entry.key.count, payload, payload_bytes);
  *make_room(connection, &entry.key) = entry;
}
