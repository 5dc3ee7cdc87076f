// Carries out a batch of the server's actions in the host program. src/icd/protocol.ts lists them.
#include "icd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct {
  char *start;
  size_t row_pitch, slice_pitch;
} Box;

static uint64_t take_word(const uint64_t **next) { return *(*next)++; }

static void *take_pointer(const uint64_t **next) { return (void *)(uintptr_t)take_word(next); }

static const void *take_bytes(const uint64_t **next, size_t *size) {
  *size = take_word(next);
  const void *bytes = *next;
  *next += padded(*size) / 8;
  return bytes;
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

// The checker looks at memory that a faulty program may have freed.
static void *peek(void *to, const void *from, size_t size) {
  process_vm_readv(getpid(), &(struct iovec){to, size}, 1, &(struct iovec){(void *)from, size}, 1, 0);
  return to;
}

static void copy(const uint64_t **next, void *(*move)(void *, const void *, size_t)) {
  size_t row_bytes = take_word(next);
  size_t rows = take_word(next);
  size_t slices = take_word(next);
  Box to = take_box(next);
  Box from = take_box(next);
  for (size_t slice = 0; slice < slices; slice++) {
    for (size_t row = 0; row < rows; row++) {
      move(to.start + slice * to.slice_pitch + row * to.row_pitch,
           from.start + slice * from.slice_pitch + row * from.row_pitch, row_bytes);
    }
  }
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

static void accept_shape(Connection *connection, const Call *call, const uint64_t **next) {
  uint32_t size = (uint32_t)take_word(next);
  uint32_t promise = (uint32_t)take_word(next);
  uint32_t epoch = (uint32_t)take_word(next);
  pthread_mutex_lock(&connection->lock);
  remember_shape(connection, call, size, promise, epoch);
  pthread_mutex_unlock(&connection->lock);
}

// Says whether the batch ended the call.
bool run_actions(Connection *connection, Call *call, const uint64_t *words, size_t size) {
  for (const uint64_t *next = words; next < words + size / 8;) {
    switch (take_word(&next)) {
    case ACTION_STORE: store(&next); break;
    // A mapped pointer may be written to its own buffer, so the two sides can overlap.
    case ACTION_COPY: copy(&next, memmove); break;
    case ACTION_PEEK: copy(&next, peek); break;
    case ACTION_PRINT: print(&next); break;
    case ACTION_CALL: call_back(&next); break;
    case ACTION_ACCEPT: accept_shape(connection, call, &next); break;
    case ACTION_START_THREAD: start_native_kernel_thread(connection, (uint32_t)take_word(&next)); break;
    case ACTION_RETURN:
      call->status = (cl_int)take_word(&next);
      call->value = take_pointer(&next);
      return true;
    default: abort();
    }
  }
  return false;
}
