// Coalesces the requests that set arguments. The server needs a kernel's arguments only for a call that it serves, so
// between replays, just the latest request for each argument is kept. The table is direct-mapped, on the request's
// first two words: the kernel and the index. Everything here needs the connection's lock.
#include "../icd.h"

#include <string.h>

enum { KEY_BYTES = 2 * 8 };

// If the server is lost, the next request finds that out.
static void post(Connection *connection, const DeferredArgument *argument) {
  RequestHeader header = {.opcode = argument->opcode, .mailbox = LAYOUT_NO_MAILBOX, .cache_id = argument->cache_id};
  queue_request(connection, header, argument->words, argument->size);
}

// False if the request is too large. An argument's requests are all so, or none.
bool defer_argument(Connection *connection, const Call *call) {
  uint8_t place = (uint8_t)((call->small[0] * 0x9e3779b97f4a7c15 >> 56) + call->small[1]);
  _Static_assert(DEFERRED_COUNT == 1 << 8, "a place is a byte");
  DeferredArgument *argument = &connection->deferred[place];
  if (call->size > sizeof argument->words) return false;

  if (!argument->size) connection->deferred_places[connection->deferred_count++] = place;
  else if (memcmp(argument->words, call->body, KEY_BYTES)) post(connection, argument);
  argument->size = (uint32_t)call->size;
  argument->opcode = call->header.opcode;
  argument->cache_id = call->header.cache_id;
  memcpy(argument->words, call->body, call->size);
  return true;
}

void post_deferred_arguments(Connection *connection) {
  while (connection->deferred_count) {
    DeferredArgument *argument = &connection->deferred[connection->deferred_places[--connection->deferred_count]];
    post(connection, argument);
    argument->size = 0;
  }
}
