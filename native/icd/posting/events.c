// The library hands out event handles and counts their references, so that a call with an event need not wait for
// the server. Everything here needs the connection's lock.
#include "../icd.h"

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
bool count_reference(Connection *connection, const Call *call, uint32_t change) {
  uint64_t offset = call->small[0] - (uintptr_t)event_cells(connection);
  if (offset % sizeof(Cell) || offset / sizeof(Cell) >= connection->event_capacity) return false;
  Cell *cell = event_cells(connection) + offset / sizeof(Cell);
  if (!cell->references) return false;
  cell->references += change;
  return true;
}
