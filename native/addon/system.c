// The system calls that the server and `cleat run` need and Node lacks.
#include "../server/server.h"
#include "addon.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static napi_value address_of(const Arguments *arguments) {
  return number(arguments, (double)(uintptr_t)elements(arguments, 0, NULL));
}

static napi_value checksum(const Arguments *arguments) {
  size_t size = 0;
  const char *bytes = elements(arguments, 0, &size);
  // Fletcher's two sums, over 64-bit words.
  uint64_t sum = size, sum_of_sums = 0, word;
  for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
    memcpy(&word, bytes + at, sizeof word);
    sum_of_sums += sum += word;
  }
  for (size_t at = size & ~(sizeof word - 1); at < size; at++) sum_of_sums += sum += (unsigned char)bytes[at];
  const uint64_t odd = 0x9e3779b97f4a7c15;
  return number(arguments, (double)((sum_of_sums * odd + sum) * odd >> 12));
}

static napi_value instruction_set(const Arguments *arguments) { return number(arguments, os_instruction_set()); }

static napi_value connect_socket(const Arguments *arguments) {
  struct sockaddr_un name = {.sun_family = AF_UNIX};
  size_t size = 0;
  const char *path = elements(arguments, 0, &size);
  memcpy(name.sun_path, path, size < sizeof name.sun_path ? size : sizeof name.sun_path);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0 || !connect(fd, (struct sockaddr *)&name, sizeof name)) return number(arguments, fd);
  close(fd);
  return number(arguments, -1);
}

static struct {
  int fd;
  const void *bytes;
  size_t size;
} last_write;

static napi_value write_at_exit(const Arguments *arguments) {
  last_write.fd = (int)integer(arguments, 0);
  last_write.bytes = elements(arguments, 1, &last_write.size);
  return NULL;
}

static napi_value map_file(const Arguments *arguments) {
  bool is_mapped = os_map_file(address(arguments, 0), (size_t)integer(arguments, 1), (int)integer(arguments, 2),
                               integer(arguments, 3));
  return throw_if(arguments, is_mapped ? 0 : errno);
}

static napi_value map_private(const Arguments *arguments) {
  void *start = address(arguments, 0);
  size_t size = (size_t)integer(arguments, 1);
  if (mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
    return throw_if(arguments, errno);
  }
  os_prefer_huge_pages(start, size);
  return NULL;
}

static napi_value protect(const Arguments *arguments) {
  int protection = integer(arguments, 2) ? PROT_READ | PROT_WRITE : PROT_READ;
  return throw_if(arguments, mprotect(address(arguments, 0), (size_t)integer(arguments, 1), protection) ? errno : 0);
}

static napi_value commit_huge_page(const Arguments *arguments) {
  return number(arguments, os_commit_huge_page(address(arguments, 0), (size_t)integer(arguments, 1)));
}

static napi_value punch_hole(const Arguments *arguments) {
  bool is_punched = os_punch_hole((int)integer(arguments, 0), integer(arguments, 1), integer(arguments, 2));
  return throw_if(arguments, is_punched ? 0 : errno);
}

static napi_value wake(const Arguments *arguments) {
  os_wake(address(arguments, 0), 1);
  return NULL;
}

static double now_microseconds(void) { return (double)os_now() / 1e3; }

static napi_value microseconds(const Arguments *arguments) { return number(arguments, now_microseconds()); }

static napi_value spin(const Arguments *arguments) {
  _Atomic uint32_t *control = address(arguments, 0);
  uint32_t tail = control[LAYOUT_RING_TAIL_OFFSET / 4];
  double now, end = now_microseconds() + (double)integer(arguments, 1);
  bool yields = integer(arguments, 2);
  do {
    uint32_t core = os_current_core();
    if (control[LAYOUT_SERVER_CORE_OFFSET / 4] != core) control[LAYOUT_SERVER_CORE_OFFSET / 4] = core;
    if (yields || control[LAYOUT_HOST_CORE_OFFSET / 4] == core) sched_yield();
    else os_pause();
    now = now_microseconds();
  } while (control[LAYOUT_RING_HEAD_OFFSET / 4] == tail && now < end);
  return number(arguments, now);
}

static struct {
  napi_env env;
  napi_ref listener;
  int socket_fd, process_fd;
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

// On a thread of its own, since the main one may be deep in a build or a kernel. The socket also
// closes when the host replaces itself by `exec`.
static void *exit_with_host(void *unused) {
  (void)unused;
  struct pollfd watched[] = {{.fd = host.socket_fd}, {.fd = host.process_fd, .events = POLLIN}};
  // Where a process has no descriptor, the library passes the socket twice.
  int type;
  nfds_t count = getsockopt(host.process_fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) ? 2 : 1;
  while (poll(watched, count, -1) <= 0) continue;
  if (last_write.size) send(last_write.fd, last_write.bytes, last_write.size, MSG_NOSIGNAL);
  _exit(0);
}

static napi_value watch_host(const Arguments *arguments) {
  napi_env env = host.env = arguments->env;
  host.socket_fd = (int)integer(arguments, 0);
  host.process_fd = (int)integer(arguments, 1);
  napi_create_reference(env, arguments->values[2], 1, &host.listener);

  uv_loop_t *loop;
  napi_get_uv_event_loop(env, &loop);
  uv_poll_t *handle = calloc(1, uv_handle_size(UV_POLL));
  if (!handle) return throw_if(arguments, ENOMEM);
  int error = -uv_poll_init(loop, handle, host.socket_fd);
  if (!error) error = -uv_poll_start(handle, UV_READABLE, on_readable);
  pthread_t thread;
  return throw_if(arguments, error ? error : pthread_create(&thread, NULL, exit_with_host, NULL));
}

// The strings of the first argument, as a list that the caller frees.
static char **split_words(const Arguments *arguments) {
  size_t size = 0, count = 0;
  char *text = elements(arguments, 0, &size);
  char **words = calloc(size + 1, sizeof *words);
  for (size_t at = 0; words && at < size; at += strlen(text + at) + 1) words[count++] = text + at;
  return words;
}

static napi_value start_standby(const Arguments *arguments) {
  // On one core it could only hold the program up. As the program's own child, it could be waited for.
  char **words = os_count_cores() > 1 && !os_adopts_orphans() ? split_words(arguments) : NULL;
  if (words) spawn_standby(words[0], (char *[]){words[1], v8_pool_option(), words[2], words[3], words[4], NULL});
  free(words);
  return NULL;
}

static napi_value take_claim(const Arguments *arguments) {
  return number(arguments, accept_claim((int)integer(arguments, 0)));
}

static napi_value replace_process(const Arguments *arguments) {
  char **words = split_words(arguments);
  if (!words) return throw_if(arguments, ENOMEM);

  size_t count = 0;
  const int32_t *descriptors = elements(arguments, 1, &count);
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
  return throw_if(arguments, error);
}

const Export system_exports[] = {
    {"addressOf", address_of},
    {"instructionSet", instruction_set},
    {"checksum", checksum},
    {"connectSocket", connect_socket},
    {"writeAtExit", write_at_exit},
    {"mapFile", map_file},
    {"mapPrivate", map_private},
    {"protect", protect},
    {"commitHugePage", commit_huge_page},
    {"punchHole", punch_hole},
    {"wake", wake},
    {"microseconds", microseconds},
    {"spin", spin},
    {"watchHost", watch_host},
    {"spawnStandby", start_standby},
    {"acceptClaim", take_claim},
    {"replaceProcess", replace_process},
    {NULL, NULL},
};
