// The system calls that the server and `cleat run` need and Node lacks. src/icd/addon.ts documents them.
#include "icd/protocol.h"
#include "node-api.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 4 };

typedef struct {
  napi_env env;
  napi_value values[MAX_ARGUMENTS];
} Arguments;

static Arguments arguments_of(napi_env env, napi_callback_info info) {
  Arguments arguments = {.env = env};
  size_t count = MAX_ARGUMENTS;
  napi_get_cb_info(env, info, &count, arguments.values, NULL, NULL);
  return arguments;
}

static int64_t integer(const Arguments *arguments, int index) {
  int64_t value = 0;
  napi_get_value_int64(arguments->env, arguments->values[index], &value);
  return value;
}

static void *address(const Arguments *arguments, int index) { return (void *)(intptr_t)integer(arguments, index); }

static void *elements(const Arguments *arguments, int index, size_t *length) {
  void *data = NULL;
  napi_get_typedarray_info(arguments->env, arguments->values[index], NULL, length, &data, NULL, NULL);
  return data;
}

static napi_value number(napi_env env, double value) {
  napi_value result = NULL;
  napi_create_double(env, value, &result);
  return result;
}

static napi_value throw_if(napi_env env, int error) {
  if (error) napi_throw_error(env, NULL, strerror(error));
  return NULL;
}

static napi_value address_of(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  return number(env, (double)(uintptr_t)elements(&arguments, 0, NULL));
}

static napi_value checksum(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  size_t size = 0;
  const char *bytes = elements(&arguments, 0, &size);
  // Fletcher's two sums, over 64-bit words.
  uint64_t sum = size, sum_of_sums = 0, word;
  for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
    memcpy(&word, bytes + at, sizeof word);
    sum_of_sums += sum += word;
  }
  for (size_t at = size & ~(sizeof word - 1); at < size; at++) sum_of_sums += sum += (unsigned char)bytes[at];
  const uint64_t odd = 0x9e3779b97f4a7c15;
  return number(env, (double)((sum_of_sums * odd + sum) * odd >> 12));
}

static napi_value connect_socket(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  struct sockaddr_un name = {.sun_family = AF_UNIX};
  size_t size = 0;
  const char *path = elements(&arguments, 0, &size);
  memcpy(name.sun_path, path, size < sizeof name.sun_path ? size : sizeof name.sun_path);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0 || !connect(fd, (struct sockaddr *)&name, sizeof name)) return number(env, fd);
  close(fd);
  return number(env, -1);
}

static struct {
  int fd;
  const void *bytes;
  size_t size;
} last_write;

static napi_value write_at_exit(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  last_write.fd = (int)integer(&arguments, 0);
  last_write.bytes = elements(&arguments, 1, &last_write.size);
  return NULL;
}

static napi_value map_file(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  void *start = address(&arguments, 0);
  size_t size = (size_t)integer(&arguments, 1);
  int fd = (int)integer(&arguments, 2);
  if (mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, integer(&arguments, 3)) == MAP_FAILED) {
    return throw_if(env, errno);
  }
  madvise(start, size, MADV_DONTDUMP);
  return NULL;
}

static napi_value protect(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  int protection = integer(&arguments, 2) ? PROT_READ | PROT_WRITE : PROT_READ;
  return throw_if(env, mprotect(address(&arguments, 0), (size_t)integer(&arguments, 1), protection) ? errno : 0);
}

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

static napi_value commit_huge_page(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  void *start = address(&arguments, 0);
  // The kernel leaves a range alone unless some page of it exists.
  (void)*(volatile char *)start;
  return number(env, madvise(start, (size_t)integer(&arguments, 1), MADV_COLLAPSE) == 0);
}

static napi_value punch_hole(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  int failed = fallocate((int)integer(&arguments, 0), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                         integer(&arguments, 1), integer(&arguments, 2));
  return throw_if(env, failed ? errno : 0);
}

static napi_value wake(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  syscall(SYS_futex, address(&arguments, 0), FUTEX_WAKE, 1, NULL, NULL, 0);
  return NULL;
}

static double now_microseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static napi_value microseconds(napi_env env, napi_callback_info info) {
  (void)info;
  return number(env, now_microseconds());
}

static napi_value spin(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  _Atomic uint32_t *control = address(&arguments, 0);
  uint32_t tail = control[LAYOUT_RING_TAIL_OFFSET / 4];
  double now, end = now_microseconds() + (double)integer(&arguments, 1);
  int64_t yields = integer(&arguments, 2);
  do {
    uint32_t core = (uint32_t)sched_getcpu(), host_core = control[LAYOUT_HOST_CORE_OFFSET / 4];
    if (control[LAYOUT_SERVER_CORE_OFFSET / 4] != core) control[LAYOUT_SERVER_CORE_OFFSET / 4] = core;
    bool may_share = host_core == core || host_core == LAYOUT_ANY_CORE;
    if (yields == YIELD_ALWAYS || (yields == YIELD_TO_HOST && may_share)) sched_yield();
    now = now_microseconds();
  } while (control[LAYOUT_RING_HEAD_OFFSET / 4] == tail && now < end);
  return number(env, now);
}

static int count_runnable_threads(void) {
  int count = INT_MAX;
  FILE *file = fopen("/proc/loadavg", "re");
  if (!file) return count;
  if (fscanf(file, "%*s %*s %*s %d", &count) != 1) count = INT_MAX;
  fclose(file);
  return count;
}

static napi_value leave_core(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  int core = sched_getcpu();
  cpu_set_t allowed;
  if (core != integer(&arguments, 0) || sched_getaffinity(0, sizeof allowed, &allowed)) return NULL;
  if (CPU_COUNT(&allowed) == 1 || count_runnable_threads() > CPU_COUNT(&allowed)) return NULL;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (!sched_setaffinity(0, sizeof others, &others)) sched_setaffinity(0, sizeof allowed, &allowed);
  return NULL;
}

static napi_value steer_workers(napi_env env, napi_callback_info info) {
  static int steered_from = -1;
  Arguments arguments = arguments_of(env, info);
  int core = integer(&arguments, 1) ? sched_getcpu() : -1;
  if (core == steered_from) return NULL;
  steered_from = core;

  size_t places = 0, count = 0;
  const volatile int32_t *ids = elements(&arguments, 0, &places);
  while (count < places && ids[count]) count++;
  cpu_set_t allowed;
  if (count < 2 || sched_getaffinity(0, sizeof allowed, &allowed)) return NULL;
  cpu_set_t others = allowed, own = allowed;
  if (core >= 0) {
    if (count != (size_t)CPU_COUNT(&allowed)) return NULL;
    CPU_CLR(core, &others);
    CPU_XOR(&own, &allowed, &others);
  }
  for (size_t i = 0; i < count; i++) {
    pid_t id = ids[i];
    // A thread that has ended may have left its id to another process.
    if (!syscall(SYS_tgkill, getpid(), id, 0)) sched_setaffinity(id, sizeof own, i + 1 < count ? &others : &own);
  }
  return NULL;
}

static struct {
  napi_env env;
  napi_ref listener;
  int socket_fd, process_fd;
  const volatile uint32_t *is_exiting;
} host;

static void on_readable(uv_poll_t *handle, int status, int events) {
  (void)handle, (void)status, (void)events;
  char bytes[64];
  recv(host.socket_fd, bytes, sizeof bytes, MSG_DONTWAIT);

  napi_handle_scope scope;
  napi_value global, listener, result;
  napi_open_handle_scope(host.env, &scope);
  napi_get_global(host.env, &global);
  napi_get_reference_value(host.env, host.listener, &listener);
  if (napi_make_callback(host.env, NULL, global, listener, 0, NULL, &result)) {
    napi_get_and_clear_last_exception(host.env, &result);
    napi_fatal_exception(host.env, result);
  }
  napi_close_handle_scope(host.env, scope);
}

// They are this process's only children, and in its group. A shell can lose a signal that comes while it
// forks, so the signal is repeated until they have gone.
static void stop_compilers(void) {
  enum { MAX_TRIES = 500, PAUSE_MICROSECONDS = 20 * 1000 };
  signal(SIGTERM, SIG_IGN);
  for (int tries = 0; tries < MAX_TRIES && waitpid(-1, NULL, WNOHANG) >= 0; tries++) {
    kill(-getpid(), SIGTERM);
    usleep(PAUSE_MICROSECONDS);
  }
}

// On a thread of its own, since the main one may be deep in a build or a kernel. The socket also
// closes when the host replaces itself by `exec`.
static void *exit_with_host(void *unused) {
  (void)unused;
  struct pollfd watched[] = {{.fd = host.socket_fd}, {.fd = host.process_fd, .events = POLLIN}};
  // Where there are no pidfds, the library passes the socket twice.
  int type;
  nfds_t count = getsockopt(host.process_fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) ? 2 : 1;
  while (poll(watched, count, -1) <= 0) continue;
  if (last_write.size) send(last_write.fd, last_write.bytes, last_write.size, MSG_NOSIGNAL);
  // After an orderly exit a compiler may finish, so that the program's next run finds its code.
  if (!*host.is_exiting) stop_compilers();
  _exit(0);
}

static napi_value watch_host(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  host.env = env;
  host.socket_fd = (int)integer(&arguments, 0);
  host.process_fd = (int)integer(&arguments, 1);
  host.is_exiting = elements(&arguments, 2, NULL);
  napi_create_reference(env, arguments.values[3], 1, &host.listener);

  uv_loop_t *loop;
  napi_get_uv_event_loop(env, &loop);
  uv_poll_t *handle = calloc(1, uv_handle_size(UV_POLL));
  if (!handle) return throw_if(env, ENOMEM);
  int error = -uv_poll_init(loop, handle, host.socket_fd);
  if (!error) error = -uv_poll_start(handle, UV_READABLE, on_readable);
  pthread_t thread;
  return throw_if(env, error ? error : pthread_create(&thread, NULL, exit_with_host, NULL));
}

static napi_value replace_process(napi_env env, napi_callback_info info) {
  Arguments arguments = arguments_of(env, info);
  size_t size = 0, count = 0;
  char *text = elements(&arguments, 0, &size);
  char **words = calloc(size + 1, sizeof *words);
  if (!words) return throw_if(env, ENOMEM);
  for (size_t at = 0; at < size; at += strlen(text + at) + 1) words[count++] = text + at;

  const int32_t *descriptors = elements(&arguments, 1, &count);
  for (size_t i = 0; i < count; i++) fcntl(descriptors[i], F_SETFD, 0);

  // Undo what Node did when it started.
  signal(SIGPIPE, SIG_DFL);
  signal(SIGXFSZ, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, NULL);

  execvp(words[0], words);
  int error = errno;
  free(words);
  return throw_if(env, error);
}

napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  static const struct {
    const char *name;
    napi_callback callback;
  } functions[] = {
      {"addressOf", address_of}, {"mapFile", map_file},     {"protect", protect},
      {"punchHole", punch_hole}, {"wake", wake},            {"microseconds", microseconds},
      {"spin", spin},            {"watchHost", watch_host}, {"replaceProcess", replace_process},
      {"commitHugePage", commit_huge_page}, {"leaveCore", leave_core}, {"checksum", checksum},
      {"connectSocket", connect_socket}, {"writeAtExit", write_at_exit}, {"steerWorkers", steer_workers},
  };
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    napi_value function;
    napi_create_function(env, functions[i].name, NAPI_AUTO_LENGTH, functions[i].callback, NULL, &function);
    napi_set_named_property(env, exports, functions[i].name, function);
  }
  return exports;
}
