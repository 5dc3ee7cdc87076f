// Copies and fills of boxes: strided three-dimensional regions, as in clEnqueueCopyBufferRect. A large one is cut into
// pieces that idle workers share, since one core cannot saturate the memory bandwidth. pool.h documents each function.
#include "internal.h"

#include <string.h>

enum {
  // Moving this much takes several times as long as waking a worker.
  MIN_BYTES_PER_THREAD = 1 << 20,
  // More threads than this add no bandwidth.
  MAX_THREADS = 8,
  // Small pieces keep every thread busy to the end. FILL_BLOCK_BYTES divides it.
  PIECE_BYTES = 512 << 10,
  // A multiple of every pattern's size, and small enough to stay in the cache.
  FILL_BLOCK_BYTES = 4096,
  SMALLEST_PAGE_BYTES = 4096,
};

typedef struct {
  void (*move_run)(void *to, const void *from, size_t size);
  Region region;
  Box to, from;
  // For a fill, `from` is a block of patterns that every run starts from.
  bool is_fill;
  // Pieces are ranges of the region's bytes, counted without its gaps.
  size_t piece_bytes;
} Transfer;

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static size_t count_bytes(Region region) { return region.row_bytes * region.rows * region.slices; }

static char *row_start(Box box, Region region, size_t row) {
  return box.start + row / region.rows * box.slice_pitch + row % region.rows * box.row_pitch;
}

static char *end_of(Box box, Region region) {
  return row_start(box, region, region.rows * region.slices - 1) + region.row_bytes;
}

static bool is_packed(Box box, Region region) { return end_of(box, region) == box.start + count_bytes(region); }

static void move_piece(const void *argument, size_t index) {
  const Transfer *transfer = argument;
  Region region = transfer->region;
  size_t at = index * transfer->piece_bytes, end = smaller(at + transfer->piece_bytes, count_bytes(region));
  while (at < end) {
    size_t row = at / region.row_bytes, column = at % region.row_bytes;
    size_t size = smaller(region.row_bytes - column, end - at);
    const char *from = transfer->is_fill ? transfer->from.start : row_start(transfer->from, region, row) + column;
    transfer->move_run(row_start(transfer->to, region, row) + column, from, size);
    at += size;
  }
}

// With no pool, it all happens in order on this thread.
static void run_transfer(Pool *pool, Transfer transfer) {
  size_t bytes = count_bytes(transfer.region);
  if (!bytes) return;
  if (is_packed(transfer.to, transfer.region) && (transfer.is_fill || is_packed(transfer.from, transfer.region))) {
    transfer.region = (Region){bytes, 1, 1};
  }
  uint32_t threads =
      pool ? (uint32_t)smaller(smaller(bytes / MIN_BYTES_PER_THREAD, MAX_THREADS), pool->ring->max_threads) : 1;
  transfer.piece_bytes = threads > 1 ? PIECE_BYTES : bytes;
  if (threads <= 1) move_piece(&transfer, 0);
  else run_in_parallel(pool, threads, (uint32_t)((bytes - 1) / PIECE_BYTES + 1), move_piece, &transfer);
}

static void copy_run(void *to, const void *from, size_t size) { memmove(to, from, size); }

static void update_run(void *to, const void *from, size_t size) {
  for (size_t at = 0, step; at < size; at += step) {
    step = smaller(SMALLEST_PAGE_BYTES - ((uintptr_t)to + at) % SMALLEST_PAGE_BYTES, size - at);
    if (memcmp((char *)to + at, (const char *)from + at, step)) memcpy((char *)to + at, (const char *)from + at, step);
  }
}

static void fill_run(void *to, const void *block, size_t size) {
  for (size_t at = 0; at < size; at += FILL_BLOCK_BYTES) {
    memcpy((char *)to + at, block, smaller(FILL_BLOCK_BYTES, size - at));
  }
}

static void fill_run_with_byte(void *to, const void *block, size_t size) { memset(to, *(const char *)block, size); }

static void peek_run(void *to, const void *from, size_t size) { os_peek(to, from, size); }

void pool_copy(Pool *pool, Region region, Box to, Box from) {
  // The two are the same when a program passes a buffer's own mapped or host pointer to clEnqueueWriteBuffer.
  if (!count_bytes(region) || !memcmp(&to, &from, sizeof to)) return;
  bool overlaps = to.start < end_of(from, region) && from.start < end_of(to, region);
  run_transfer(overlaps ? NULL : pool, (Transfer){.move_run = copy_run, .region = region, .to = to, .from = from});
}

void pool_fill(Pool *pool, Region region, Box to, const void *pattern, size_t pattern_bytes) {
  char block[FILL_BLOCK_BYTES];
  memcpy(block, pattern, pattern_bytes);
  bool is_one_byte = !memcmp(block, block + 1, pattern_bytes - 1);
  for (size_t size = pattern_bytes; !is_one_byte && size < sizeof block; size *= 2) memcpy(block + size, block, size);
  run_transfer(pool, (Transfer){.move_run = is_one_byte ? fill_run_with_byte : fill_run,
                                .region = region,
                                .to = to,
                                .from = {.start = block},
                                .is_fill = true});
}

void pool_peek(Pool *pool, Region region, Box to, Box from) {
  run_transfer(pool, (Transfer){.move_run = peek_run, .region = region, .to = to, .from = from});
}

void pool_update(Pool *pool, Region region, Box to, Box from) {
  run_transfer(pool, (Transfer){.move_run = update_run, .region = region, .to = to, .from = from});
}
