// A thread pool in this process, and the driver's end of one in another process.
#include "../pool/pool.h"
#include "addon.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
  Pool *pool;
  napi_threadsafe_function listener;
} LocalPool;

static LocalPool *local_pool(const Arguments *arguments) { return address(arguments, 0); }

static void report(void *local) {
  napi_call_threadsafe_function(((LocalPool *)local)->listener, NULL, NAPI_NONBLOCKING);
}

// Also when the thread that opened the pool ends without closing it, before V8 frees the ring and the buffers.
static void finalise(napi_env env, void *argument, void *hint) {
  (void)env, (void)hint;
  LocalPool *local = argument;
  if (local->pool) pool_destroy(local->pool);
  free(local);
}

static napi_value open_pool(const Arguments *arguments) {
  LocalPool *local = malloc(sizeof *local);
  if (local) local->pool = pool_create(address(arguments, 0), -1, report, local);
  if (!local || !local->pool) {
    free(local);
    return throw_if(arguments, ENOMEM);
  }
  napi_value name;
  napi_create_string_utf8(arguments->env, "cleat-pool", NAPI_AUTO_LENGTH, &name);
  napi_create_threadsafe_function(arguments->env, arguments->values[1], NULL, name, 0, 1, local, finalise, NULL, NULL,
                                  &local->listener);
  napi_unref_threadsafe_function(arguments->env, local->listener);
  return number(arguments, (double)(uintptr_t)local);
}

static napi_value close_pool(const Arguments *arguments) {
  LocalPool *local = local_pool(arguments);
  pool_destroy(local->pool);
  local->pool = NULL;
  napi_release_threadsafe_function(local->listener, NAPI_ABORT);
  return NULL;
}

static napi_value keep_alive(const Arguments *arguments) {
  if (integer(arguments, 1)) napi_ref_threadsafe_function(arguments->env, local_pool(arguments)->listener);
  else napi_unref_threadsafe_function(arguments->env, local_pool(arguments)->listener);
  return NULL;
}

static napi_value call(const Arguments *arguments, bool is_remote) {
  uint32_t operation = (uint32_t)integer(arguments, 1);
  uint64_t operands[3];
  for (int i = 0; i < 3; i++) operands[i] = (uint64_t)integer(arguments, 2 + i);
  int64_t result = is_remote ? ring_call(address(arguments, 0), operation, operands)
                             : pool_call(local_pool(arguments)->pool, operation, operands);
  return result < 0 ? throw_if(arguments, (int)-result) : number(arguments, (double)result);
}

static napi_value call_local(const Arguments *arguments) { return call(arguments, false); }

static napi_value call_remote(const Arguments *arguments) { return call(arguments, true); }

static napi_value submit_local(const Arguments *arguments) {
  const Job *job = elements(arguments, 1, NULL);
  return number(arguments, (int32_t)pool_submit(local_pool(arguments)->pool, job, job + 1));
}

static napi_value submit_remote(const Arguments *arguments) {
  const Job *job = elements(arguments, 1, NULL);
  return number(arguments, (int32_t)ring_submit(address(arguments, 0), job, job + 1));
}

static Region region_of(const double *numbers) {
  return (Region){(size_t)numbers[0], (size_t)numbers[1], (size_t)numbers[2]};
}

static Box box_of(const double *numbers) {
  return (Box){(char *)(uintptr_t)numbers[0], (size_t)numbers[1], (size_t)numbers[2]};
}

static napi_value copy(const Arguments *arguments) {
  const double *numbers = elements(arguments, 1, NULL);
  pool_copy(local_pool(arguments)->pool, region_of(numbers), box_of(numbers + 3), box_of(numbers + 6));
  return NULL;
}

static napi_value fill(const Arguments *arguments) {
  const double *numbers = elements(arguments, 1, NULL);
  size_t size;
  const void *pattern = elements(arguments, 2, &size);
  pool_fill(local_pool(arguments)->pool, region_of(numbers), box_of(numbers + 3), pattern, size);
  return NULL;
}

const Export pool_exports[] = {
    {"openPool", open_pool},       {"closePool", close_pool}, {"keepPoolAlive", keep_alive},
    {"callPool", call_local},      {"callRemotePool", call_remote},
    {"submitJob", submit_local},   {"submitRemoteJob", submit_remote},
    {"copy", copy},                {"fill", fill},            {NULL, NULL},
};
