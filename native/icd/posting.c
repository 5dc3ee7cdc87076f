// Decides which calls can return before the server has seen them. Two things make that possible: the
// library hands out event handles and counts their references, and it remembers the shapes of calls
// that the server has promised to accept again. Everything here needs the connection's lock.
#include "icd.h"

#include <string.h>

// Handles come round again only after this many events, so that a stale one is most likely refused.
enum { FIRST_EVENT_CAPACITY = 16384 };

static Cell *event_cells(const Connection *connection) { return (Cell *)(connection->control + LAYOUT_EVENTS_OFFSET); }

// Sweeps round the cells, and takes in more of them when over half were busy.
Cell *allocate_event(Connection *connection) {
  for (;;) {
    if (connection->next_event == connection->event_capacity) {
      uint32_t capacity = connection->event_capacity;
      uint32_t busy = connection->busy_events_seen;
      connection->busy_events_seen = 0;
      if (capacity == 0) {
        connection->event_capacity = FIRST_EVENT_CAPACITY;
      } else if (busy > capacity / 2 && capacity < LAYOUT_EVENT_COUNT) {
        connection->event_capacity *= 2;
      } else {
        connection->next_event = 0;
        if (busy == capacity) return NULL;
      }
    }
    Cell *cell = event_cells(connection) + connection->next_event++;
    if (!cell->in_use) {
      cell->dispatch = dispatch_table;
      cell->references = 0;
      atomic_store_explicit(&cell->in_use, true, memory_order_relaxed);
      return cell;
    }
    connection->busy_events_seen++;
  }
}

// Changes the count of the event that is the call's only argument, if the host is known to hold it.
static bool count_reference(Connection *connection, const Call *call, uint32_t change) {
  uint64_t offset = call->small[0] - (uintptr_t)event_cells(connection);
  if (offset % sizeof(Cell) || offset / sizeof(Cell) >= connection->event_capacity) return false;
  Cell *cell = event_cells(connection) + offset / sizeof(Cell);
  if (!cell->references) return false;
  cell->references += change;
  return true;
}

static Shape *place_of_shape(Connection *connection, const Call *call, size_t size) {
  uint64_t hash = call->header.opcode;
  for (size_t i = 0; i < size / 8; i++) hash = (hash ^ hash >> 29 ^ call->small[i]) * 0x9e3779b97f4a7c15;
  return &connection->shapes[(hash >> 40) % SHAPE_COUNT];
}

static bool fits_shape(const Call *call, size_t size) {
  return call->body == (const char *)call->small && size <= sizeof((Shape){0}.words);
}

// Also notes the promise in the call.
static bool is_accepted(Connection *connection, Call *call, size_t size) {
  if (!fits_shape(call, size)) return false;
  const Shape *shape = place_of_shape(connection, call, size);
  if (shape->opcode != call->header.opcode || shape->size != size || memcmp(shape->words, call->body, size)) return false;
  if (shape->epoch != control_word(connection, LAYOUT_EPOCHS_OFFSET)[shape->promise % LAYOUT_EPOCH_COUNT]) return false;
  call->header.promise = shape->promise;
  return true;
}

void remember_shape(Connection *connection, const Call *call, uint32_t size, uint32_t promise, uint32_t epoch) {
  if (!fits_shape(call, size)) return;
  Shape *shape = place_of_shape(connection, call, size);
  *shape = (Shape){.opcode = call->header.opcode, .size = size, .promise = promise, .epoch = epoch};
  memcpy(shape->words, call->body, size);
}

// A call for which this is true must then be posted.
bool may_post(Connection *connection, Call *call) {
  switch (call->kind) {
  case CALL_RETAINS_EVENT: return count_reference(connection, call, 1);
  case CALL_RELEASES_EVENT: return count_reference(connection, call, (uint32_t)-1);
  case CALL_POSTS_SHAPE:
    // A shape is a whole request, or all but the contents of its last bytes.
    return is_accepted(connection, call, call->size) || is_accepted(connection, call, call->last_contents);
  case CALL_WAITS_BY_SHAPE:
    is_accepted(connection, call, call->size);
    return false;
  default: return false;
  }
}
