// The little of Node-API and libuv that the addon uses. Both have a stable ABI, so declaring it
// here spares users Node's headers, which many installations lack.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct napi_env__ *napi_env;
typedef struct napi_value__ *napi_value;
typedef struct napi_ref__ *napi_ref;
typedef struct napi_handle_scope__ *napi_handle_scope;
typedef struct napi_callback_info__ *napi_callback_info;
typedef struct napi_threadsafe_function__ *napi_threadsafe_function;
typedef void (*napi_finalize)(napi_env env, void *data, void *hint);
typedef napi_value (*napi_callback)(napi_env env, napi_callback_info info);
// 0 means success.
typedef int napi_status;

#define NAPI_AUTO_LENGTH SIZE_MAX

napi_status napi_get_cb_info(napi_env, napi_callback_info, size_t *count, napi_value *arguments, napi_value *self,
                             void **data);
napi_status napi_get_value_int64(napi_env, napi_value, int64_t *result);
napi_status napi_get_typedarray_info(napi_env, napi_value, int *type, size_t *length, void **data, napi_value *buffer,
                                     size_t *offset);
napi_status napi_get_global(napi_env, napi_value *result);
napi_status napi_create_double(napi_env, double value, napi_value *result);
napi_status napi_create_function(napi_env, const char *name, size_t length, napi_callback, void *data,
                                 napi_value *result);
napi_status napi_set_named_property(napi_env, napi_value object, const char *name, napi_value value);
napi_status napi_create_reference(napi_env, napi_value, uint32_t count, napi_ref *result);
napi_status napi_get_reference_value(napi_env, napi_ref, napi_value *result);
napi_status napi_open_handle_scope(napi_env, napi_handle_scope *result);
napi_status napi_close_handle_scope(napi_env, napi_handle_scope);
napi_status napi_make_callback(napi_env, void *context, napi_value self, napi_value function, size_t count,
                               const napi_value *arguments, napi_value *result);
napi_status napi_throw_error(napi_env, const char *code, const char *message);
napi_status napi_get_and_clear_last_exception(napi_env, napi_value *result);
napi_status napi_fatal_exception(napi_env, napi_value error);

enum { NAPI_NONBLOCKING = 0, NAPI_ABORT = 1 };

napi_status napi_create_string_utf8(napi_env, const char *text, size_t length, napi_value *result);
napi_status napi_create_threadsafe_function(napi_env, napi_value function, napi_value resource, napi_value name,
                                            size_t max_queued, size_t threads, void *finalize_data, napi_finalize,
                                            void *context, void *call, napi_threadsafe_function *result);
napi_status napi_call_threadsafe_function(napi_threadsafe_function, void *data, int mode);
napi_status napi_release_threadsafe_function(napi_threadsafe_function, int mode);
napi_status napi_ref_threadsafe_function(napi_env, napi_threadsafe_function);
napi_status napi_unref_threadsafe_function(napi_env, napi_threadsafe_function);

typedef struct uv_loop_s uv_loop_t;
typedef struct uv_poll_s uv_poll_t;
enum { UV_POLL = 8, UV_READABLE = 1 };

napi_status napi_get_uv_event_loop(napi_env, uv_loop_t **loop);
size_t uv_handle_size(int type);
int uv_poll_init(uv_loop_t *, uv_poll_t *, int fd);
int uv_poll_start(uv_poll_t *, int events, void (*callback)(uv_poll_t *, int status, int events));

__attribute__((visibility("default"))) napi_value napi_register_module_v1(napi_env env, napi_value exports);
