// What the driver asks of the pool's process: memory, code, workers and cancellation.
#include "internal.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

void unmap(char *start, size_t size) { munmap(start - POOL_GUARD_BYTES, size + 2 * POOL_GUARD_BYTES); }

static char *discard_mapping(char *start, size_t size) {
  int error = errno;
  unmap(start, size);
  errno = error;
  return NULL;
}

char *map_private(size_t size) {
  bool is_huge = size >= POOL_HUGE_PAGE_BYTES;
  char *start = os_reserve(size, is_huge ? POOL_HUGE_PAGE_BYTES : POOL_GUARD_BYTES, POOL_GUARD_BYTES);
  if (!start) return NULL;
  // This is where the system refuses more memory than it could ever supply.
  if (mprotect(start, size, PROT_READ | PROT_WRITE)) return discard_mapping(start, size);
  if (is_huge) os_prefer_huge_pages(start, size);
  return start;
}

static char *map_shared(int fd, size_t size, size_t alignment, off_t offset) {
  char *start = os_reserve(size, alignment, POOL_GUARD_BYTES);
  return !start || os_map_file(start, size, fd, offset) ? start : discard_mapping(start, size);
}

static char *map_sparse(size_t size) {
  char *start = os_reserve(size, POOL_HUGE_PAGE_BYTES, POOL_GUARD_BYTES);
  return !start || os_map_sparse(start, size) ? start : discard_mapping(start, size);
}

// Without MAP_FIXED the address is a hint, which the system follows only if nothing is mapped there.
static int reserve_at(char *start, size_t size) {
  char *reserved = mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved != start && reserved != MAP_FAILED) munmap(reserved, size);
  return reserved == start;
}

// No access is both writable and executable.
static int protect(char *start, size_t size, uint64_t access) {
  if (access == ACCESS_EXECUTE) __builtin___clear_cache(start, start + size);
  int more = access == ACCESS_WRITE ? PROT_WRITE : access == ACCESS_EXECUTE ? PROT_EXEC : 0;
  return mprotect(start, size, PROT_READ | more) ? errno : 0;
}

static int64_t address_or_error(const char *start) { return start ? (intptr_t)start : -errno; }

int64_t pool_call(Pool *pool, uint32_t operation, const uint64_t operands[3]) {
  char *start = (char *)operands[0];
  switch (operation) {
  case POOL_CALL_START_WORKERS: return -start_workers(pool, (uint32_t)operands[0]);
  case POOL_CALL_CANCEL: cancel_jobs(pool); return 0;
  case POOL_CALL_DRAIN: pool_drain(pool); return 0;
  case POOL_CALL_MAP: return address_or_error(map_private(operands[0]));
  case POOL_CALL_MAP_SHARED:
    return address_or_error(map_shared(pool->shared_fd, operands[0], operands[1], (off_t)operands[2]));
  case POOL_CALL_MAP_SPARSE: return address_or_error(map_sparse(operands[0]));
  case POOL_CALL_RESERVE_AT: return reserve_at(start, operands[1]);
  case POOL_CALL_MAP_SHARED_AT: return os_map_file(start, operands[1], pool->shared_fd, (off_t)operands[2]) ? 0 : -errno;
  case POOL_CALL_UNMAP: unmap(start, operands[1]); return 0;
  case POOL_CALL_PROTECT: return -protect(start, operands[1], operands[2]);
  case POOL_CALL_READ: memcpy(pool->ring->staging, start, operands[1]); return (int64_t)operands[1];
  case POOL_CALL_PEEK: return (int64_t)os_peek(pool->ring->staging, start, operands[1]);
  case POOL_CALL_WRITE: memcpy(start, pool->ring->staging, operands[1]); return 0;
  default: return -EINVAL;
  }
}

void *pool_serve_calls(void *argument) {
  Pool *pool = argument;
  RemoteCall *call = &pool->ring->call;
  for (;;) {
    while (call->state == POOL_CALL_IDLE) os_wait(&call->state, POOL_CALL_IDLE, OS_FOREVER);
    call->result = pool_call(pool, call->operation, call->operands);
    call->state = POOL_CALL_IDLE;
    os_wake(&call->state, 1);
  }
  return NULL;
}
