// Carries out a batch of the server's actions in the host program. src/icd/protocol.ts lists them.
#include "icd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *take_pointer(const uint64_t **next) { return (void *)(uintptr_t)take_word(next); }

static Region take_region(const uint64_t **next) {
  Region region;
  region.row_bytes = take_word(next);
  region.rows = take_word(next);
  region.slices = take_word(next);
  return region;
}

static Box take_box(const uint64_t **next) {
  Box box;
  box.start = take_pointer(next);
  box.row_pitch = take_word(next);
  box.slice_pitch = take_word(next);
  return box;
}

static void store(const uint64_t **next) {
  void *target = take_pointer(next);
  size_t size;
  const void *bytes = take_bytes(next, &size);
  memcpy(target, bytes, size);
}

static void copy(Pool *pool, const uint64_t **next, void (*move)(Pool *, Region, Box, Box)) {
  Region region = take_region(next);
  Box to = take_box(next);
  Box from = take_box(next);
  move(pool, region, to, from);
}

static void fill(Pool *pool, const uint64_t **next) {
  Region region = take_region(next);
  Box to = take_box(next);
  size_t size;
  const void *pattern = take_bytes(next, &size);
  pool_fill(pool, region, to, pattern, size);
}

static void print(const uint64_t **next) {
  size_t size;
  const void *bytes = take_bytes(next, &size);
  fwrite(bytes, 1, size, stdout);
  fflush(stdout);
}

// The block may hold any OpenCL type, so it needs more alignment than a mailbox gives it.
static void call_native_kernel(void (*function)(void *), const void *arguments, size_t size) {
  enum { ALIGNMENT = 128 };
  void *block = NULL;
  if (size && posix_memalign(&block, ALIGNMENT, size) != 0) abort();
  if (size) memcpy(block, arguments, size);
  function(block);
  free(block);
}

static void call_back(const uint64_t **next) {
  uint64_t signature = take_word(next);
  uintptr_t function = take_word(next);
  void *user_data = take_pointer(next);
  void *handle = take_pointer(next);
  cl_int status = (cl_int)take_word(next);
  size_t size;
  const void *bytes = take_bytes(next, &size);

  switch (signature) {
  case SIGNATURE_OBJECT:
    ((void (*)(void *, void *))function)(handle, user_data);
    break;
  case SIGNATURE_EVENT:
    ((void (*)(cl_event, cl_int, void *))function)(handle, status, user_data);
    break;
  case SIGNATURE_MESSAGE:
    ((void (*)(const char *, const void *, size_t, void *))function)(bytes, NULL, 0, user_data);
    break;
  case SIGNATURE_SVM_FREE:
    ((void (*)(cl_command_queue, cl_uint, void **, void *))function)(handle, (cl_uint)(size / sizeof(void *)),
                                                                    (void **)bytes, user_data);
    break;
  case SIGNATURE_NATIVE_KERNEL:
    call_native_kernel((void (*)(void *))function, bytes, size);
    break;
  }
}

static void with_lock(void (*action)(Connection *, const Call *, const uint64_t **), Connection *connection,
                      const Call *call, const uint64_t **next) {
  pthread_mutex_lock(&connection->lock);
  action(connection, call, next);
  pthread_mutex_unlock(&connection->lock);
}

// Says whether the batch ended the call.
bool run_actions(Connection *connection, Call *call, const uint64_t *words, size_t size) {
  for (const uint64_t *next = words; next < words + size / 8;) {
    switch (take_word(&next)) {
    case ACTION_STORE: store(&next); break;
    case ACTION_COPY: copy(connection->pool, &next, pool_copy); break;
    case ACTION_PEEK: copy(connection->pool, &next, pool_peek); break;
    case ACTION_UPDATE: copy(connection->pool, &next, pool_update); break;
    case ACTION_FILL: fill(connection->pool, &next); break;
    case ACTION_PRINT: print(&next); break;
    case ACTION_CALL: call_back(&next); break;
    case ACTION_CACHE: with_lock(add_to_cache, connection, call, &next); break;
    case ACTION_PREPARE: with_lock(add_prepared_launch, connection, call, &next); break;
    case ACTION_START_THREAD: start_native_kernel_thread(connection, (uint32_t)take_word(&next)); break;
    case ACTION_DONE_AND_RETURN:
      send_done(connection, call->header.mailbox);
      __attribute__((fallthrough));
    case ACTION_RETURN:
      call->status = (cl_int)take_word(&next);
      call->value = take_pointer(&next);
      return true;
    default: abort();
    }
  }
  return false;
}
