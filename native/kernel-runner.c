// An addon that loads natively compiled kernels and runs them so that a fault, a trap or an order to
// stop ends the call instead of the process. src/os/node/native/runner-addon.ts documents its functions.
//
// It is compiled on first use, like the kernels, with node-api.h put in front of it.
#ifndef CLEAT_NODE_API_H
#include "node-api.h"
#endif

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

// What `run` returns. Generated code passes its own reasons, 1 and 2, to `fail`.
enum { SUCCEEDED = 0, BAD_ACCESS = 3, STOPPED = 4 };

// Ignored by default, so one that comes too late does no harm.
enum { STOP_SIGNAL = SIGURG };

// Shared between a thread that runs kernels and whoever may stop it.
typedef struct {
  int32_t is_closed;
  int32_t thread_id;
} Gate;

typedef struct {
  sigjmp_buf escape;
  Gate *gate;
} Call;

typedef void (*Kernel)(void *memory, int32_t launch_block, int32_t scratch, int64_t first, int32_t count);

// Any other model may allocate on first use, which a signal handler must not.
static __thread Call *volatile current __attribute__((tls_model("initial-exec")));

static struct sigaction previous[NSIG];

static void fail(int reason) { siglongjmp(current->escape, reason); }

static void on_signal(int number, siginfo_t *info, void *context) {
  if (current && number != STOP_SIGNAL && info->si_code > 0) fail(BAD_ACCESS);
  if (current && number == STOP_SIGNAL && __atomic_load_n(&current->gate->is_closed, __ATOMIC_SEQ_CST)) fail(STOPPED);

  // The rest is someone else's. V8, for one, turns faults in WebAssembly into traps.
  const struct sigaction *other = &previous[number];
  if (other->sa_handler == SIG_DFL && number != STOP_SIGNAL) {
    sigaction(number, other, NULL);
    raise(number);
  } else if (other->sa_handler != SIG_DFL && other->sa_handler != SIG_IGN) {
    if (other->sa_flags & SA_SIGINFO) other->sa_sigaction(number, info, context);
    else other->sa_handler(number);
  }
}

static void install_handlers(void) {
  // A signal that is not blocked needs no system call to unblock it after the jump.
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | SA_ONSTACK};
  sigaction(SIGSEGV, &action, &previous[SIGSEGV]);
  sigaction(SIGBUS, &action, &previous[SIGBUS]);
  sigaction(STOP_SIGNAL, &action, &previous[STOP_SIGNAL]);
}

static void read_integers(napi_env env, napi_callback_info info, size_t count, int64_t *integers) {
  napi_value values[8];
  size_t given = count;
  napi_get_cb_info(env, info, &given, values, NULL, NULL);
  for (size_t i = 0; i < count; i++) napi_get_value_int64(env, values[i], &integers[i]);
}

static void *read_pointer(napi_env env, napi_callback_info info) {
  int64_t address = 0;
  read_integers(env, info, 1, &address);
  return (void *)(intptr_t)address;
}

static void *read_elements(napi_env env, napi_callback_info info) {
  napi_value array;
  void *data = NULL;
  napi_get_cb_info(env, info, &(size_t){1}, &array, NULL, NULL);
  napi_get_typedarray_info(env, array, NULL, NULL, &data, NULL, NULL);
  return data;
}

static napi_value number(napi_env env, intptr_t value) {
  napi_value result = NULL;
  napi_create_double(env, (double)value, &result);
  return result;
}

static napi_value address_of(napi_env env, napi_callback_info info) {
  return number(env, (intptr_t)read_elements(env, info));
}

static napi_value open_library(napi_env env, napi_callback_info info) {
  void *library = dlopen(read_elements(env, info), RTLD_NOW | RTLD_LOCAL);
  void (**hook)(int) = library ? dlsym(library, "cleat_fail_hook") : NULL;
  if (!hook) {
    napi_throw_error(env, NULL, dlerror());
    return NULL;
  }
  *hook = fail;
  return number(env, (intptr_t)library);
}

static napi_value entry_of(napi_env env, napi_callback_info info) {
  return number(env, (intptr_t)dlsym(read_pointer(env, info), "cleat_run"));
}

static napi_value close_library(napi_env env, napi_callback_info info) {
  dlclose(read_pointer(env, info));
  return NULL;
}

static napi_value run(napi_env env, napi_callback_info info) {
  enum { ENTRY, MEMORY, GATE, LAUNCH_BLOCK, SCRATCH, FIRST, COUNT, ARGUMENTS };
  int64_t a[ARGUMENTS] = {0};
  read_integers(env, info, ARGUMENTS, a);
  Call call;
  call.gate = (Gate *)(intptr_t)a[GATE];
  if (!call.gate->thread_id) __atomic_store_n(&call.gate->thread_id, (int32_t)syscall(SYS_gettid), __ATOMIC_SEQ_CST);

  int status = sigsetjmp(call.escape, 0);
  if (status == SUCCEEDED) {
    current = &call;
    // If the gate closes after this, the signal that follows finds `current` set.
    if (__atomic_load_n(&call.gate->is_closed, __ATOMIC_SEQ_CST)) fail(STOPPED);
    Kernel kernel = (Kernel)(intptr_t)a[ENTRY];
    kernel((void *)(intptr_t)a[MEMORY], (int32_t)a[LAUNCH_BLOCK], (int32_t)a[SCRATCH], a[FIRST], (int32_t)a[COUNT]);
  }
  current = NULL;
  return number(env, status);
}

static napi_value close_gate(napi_env env, napi_callback_info info) {
  Gate *gate = read_elements(env, info);
  __atomic_store_n(&gate->is_closed, 1, __ATOMIC_SEQ_CST);
  int32_t thread_id = __atomic_load_n(&gate->thread_id, __ATOMIC_SEQ_CST);
  if (thread_id) syscall(SYS_tgkill, getpid(), thread_id, STOP_SIGNAL);
  return NULL;
}

napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  static const struct {
    const char *name;
    napi_callback callback;
  } functions[] = {
      {"addressOf", address_of}, {"open", open_library}, {"entryOf", entry_of},
      {"close", close_library},  {"run", run},           {"closeGate", close_gate},
  };
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handlers);
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    napi_value function;
    napi_create_function(env, functions[i].name, NAPI_AUTO_LENGTH, functions[i].callback, NULL, &function);
    napi_set_named_property(env, exports, functions[i].name, function);
  }
  return exports;
}
