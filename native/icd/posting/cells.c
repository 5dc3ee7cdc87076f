// What the library knows of a handle without asking the server: whether the host holds it, and its class. It also hands
// out the handles of commands' events, so that a call with an event need not wait. Everything here needs the
// connection's lock.
#include "../icd.h"

// Handles come round again only after this many events, so that a stale one is most likely refused.
enum { FIRST_EVENT_CAPACITY = 16384 };

// No pointer has these upper bits.
static const uint64_t OBJECT_CLASS_TAG = 0xc1a5ull << 48, EVENT_CLASS_TAG = 0xc1a6ull << 48;

static Cell *event_cells(const Connection *connection) { return (Cell *)(connection->control + LAYOUT_EVENTS_OFFSET); }

Cell *cell_of(const Connection *connection, uint64_t handle) {
  Cell *first = (Cell *)(connection->control + LAYOUT_OBJECTS_OFFSET);
  uint64_t offset = handle - (uintptr_t)first;
  _Static_assert(LAYOUT_EVENTS_OFFSET == LAYOUT_OBJECTS_OFFSET + LAYOUT_OBJECT_COUNT * sizeof(Cell), "events follow");
  bool is_cell = offset % sizeof(Cell) == 0 && offset / sizeof(Cell) < LAYOUT_OBJECT_COUNT + connection->event_capacity;
  return is_cell ? first + offset / sizeof(Cell) : NULL;
}

bool is_event_cell(const Connection *connection, const Cell *cell) { return cell >= event_cells(connection); }

bool replace_by_class(const Connection *connection, uint64_t *word) {
  const Cell *cell = cell_of(connection, *word);
  if (!cell) return true;
  *word = (is_event_cell(connection, cell) ? EVENT_CLASS_TAG : OBJECT_CLASS_TAG) | cell->class;
  return cell->references && cell->class > LAYOUT_NO_CLASS;
}

// A count of 0 stays so, and one at its limit does not grow. So it never exceeds the host's real count.
void count_reference(Cell *cell, bool is_retain) {
  if (!cell || !cell->references) return;
  if (!is_retain) cell->references--;
  else if (cell->references < UINT16_MAX) cell->references++;
}

// Sweeps round the cells, and takes in more of them when over half were busy.
Cell *allocate_event(Connection *connection, uint64_t queue) {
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
    if (!cell->class) {
      const Cell *owner = cell_of(connection, queue);
      uint32_t class = owner ? owner->class : 0;
      cell->dispatch = dispatch_table;
      cell->references = 0;
      atomic_store_explicit(&cell->class, class ? class : LAYOUT_NO_CLASS, memory_order_relaxed);
      return cell;
    }
    connection->busy_events_seen++;
  }
}
