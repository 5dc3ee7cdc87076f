// The process's one connection to its server, made on first use. It is never taken down, because
// static destructors may call in until the very end; the server sees the process go, and exits.
#include "digest.h"
#include "icd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// V8 reserves 10 GiB around a WebAssembly memory, and Node needs some for itself.
enum { NEEDED_ADDRESS_SPACE_GIB = 12 };

Cell root_cells[LAYOUT_ROOT_COUNT];

static Connection *_Atomic current;
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static bool start_failed, was_forked;

static bool fail(const char *what, int error) {
  fprintf(stderr, "cleat: cannot %s: %s\n", what, strerror(error));
  return false;
}

static rlim_t address_space_limit(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_AS, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

static void explain_address_space(void) {
  if (address_space_limit() == RLIM_INFINITY) return;
  fprintf(stderr,
          "cleat: address space is limited to %llu MiB (ulimit -v). Cleat reserves %d GiB, and up to 1 GiB more for "
          "each thread, though it uses little of that. Raise the limit, or lift it with 'ulimit -v unlimited'.\n",
          (unsigned long long)address_space_limit() >> 20, NEEDED_ADDRESS_SPACE_GIB);
}

static void report_lost_server(const char *when) {
  fprintf(stderr, "cleat: the Node.js process that runs OpenCL %s\n", when);
  explain_address_space();
}

static bool map_at(char *start, size_t size, int fd, off_t offset) {
  if (mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, offset) == MAP_FAILED) return false;
  // Dumping core would commit every page.
  madvise(start, size, MADV_DONTDUMP);
  return true;
}

// Maps part of the memory file at a multiple of `alignment`.
static char *map_shared(int fd, off_t offset, size_t size, size_t alignment) {
  char *reserved = mmap(NULL, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reserved == MAP_FAILED) return NULL;
  size_t before = -(uintptr_t)reserved & (alignment - 1);
  char *start = reserved + before;
  if (before) munmap(reserved, before);
  munmap(start + size, alignment - before);
  return map_at(start, size, fd, offset) ? start : NULL;
}

// A host that started with a standard stream closed may still write to its number, or replace it.
static int above_standard_streams(int fd) {
  if (fd < 0 || fd > STDERR_FILENO) return fd;
  int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(fd);
  return moved;
}

static bool start_server(Connection *connection, const char *device_memory) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets)) return fail("create a socket", errno);
  connection->socket_fd = above_standard_streams(sockets[0]);
  int server_socket = above_standard_streams(sockets[1]);
  // The socket alone would keep the server alive for as long as any copy of it is open.
  int host = above_standard_streams((int)syscall(SYS_pidfd_open, getpid(), 0));

  char addresses[80];
  snprintf(addresses, sizeof addresses, "%p,%p,%p,%p", (void *)connection->control, (const void *)device_memory,
           (const void *)dispatch_table, (void *)root_cells);
  int error = spawn_server((int[]){connection->memory_fd, server_socket, host < 0 ? server_socket : host},
                           (char *[]){CLEAT_NODE, CLEAT_SERVER, CLEAT_NATIVE_FOLDER, addresses, SOURCES_DIGEST, NULL});
  close(server_socket);
  if (host >= 0) close(host);
  if (error) return fail("start Node.js (" CLEAT_NODE ")", error);

  // The server sends 1 when it is ready, or 0 once it has said why it cannot start.
  char ready = 0;
  ssize_t count;
  do count = recv(connection->socket_fd, &ready, 1, 0);
  while (count < 0 && errno == EINTR);
  if (count != 1) report_lost_server("ended while starting");
  return ready;
}

static void *move_bytes(void *connection) {
  serve_mailbox(connection, LAYOUT_MOVER_MAILBOX, NULL);
  return NULL;
}

static void *run_callbacks(void *connection) {
  serve_mailbox(connection, LAYOUT_CALLBACK_MAILBOX, NULL);
  return NULL;
}

static void *run_native_kernels(void *mailbox) {
  serve_mailbox(current, (uint32_t)(uintptr_t)mailbox, NULL);
  return NULL;
}

// The host's signals are for its own threads, apart from those that a thread causes itself.
static bool start_thread(pthread_t *thread, void *(*routine)(void *), void *argument, const char *name) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  int error = pthread_create(thread, NULL, routine, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error) return fail("start a thread", error);
  pthread_setname_np(*thread, name);
  pthread_detach(*thread);
  return true;
}

void start_native_kernel_thread(Connection *connection, uint32_t mailbox) {
  if (start_thread(&(pthread_t){0}, run_native_kernels, (void *)(uintptr_t)mailbox, "cleat-native")) return;
  // The server would wait for ever for the kernel to return.
  note_own_failure();
  connection->lost = true;
}

static bool open_connection(Connection *connection) {
  connection->memory_fd = above_standard_streams(memfd_create("cleat", MFD_CLOEXEC));
  if (connection->memory_fd < 0) return fail("create shared memory", errno);
  // It starts with every permission, and /proc gives it a path.
  fchmod(connection->memory_fd, S_IRUSR | S_IWUSR);
  connection->control = map_shared(connection->memory_fd, 0, LAYOUT_CONTROL_BYTES, 1 << 16);
  // Aligned like this, a host address wrapped to 32 bits is the WebAssembly address of the same byte.
  char *device = map_shared(connection->memory_fd, LAYOUT_DEVICE_OFFSET, LAYOUT_DEVICE_BYTES, LAYOUT_DEVICE_BYTES);
  if (!connection->control || !device) return fail("reserve address space for device memory (see ulimit -v)", errno);

  if (!start_server(connection, device)) return false;
  off_t offset = LAYOUT_DEVICE_OFFSET + *(uint32_t *)(connection->control + LAYOUT_DEVICE_SHIFT_OFFSET);
  if (!map_at(device, LAYOUT_DEVICE_BYTES, connection->memory_fd, offset)) return fail("map device memory", errno);
  return start_thread(&(pthread_t){0}, move_bytes, connection, "cleat-transfers") &&
         start_thread(&(pthread_t){0}, watch_server, connection, "cleat-watch") &&
         start_thread(&connection->callback_thread, run_callbacks, connection, "cleat-callbacks");
}

static void close_descriptors(Connection *connection) {
  connection->lost = true;
  if (connection->memory_fd >= 0) close(connection->memory_fd);
  if (connection->socket_fd >= 0) close(connection->socket_fd);
}

// The parent keeps its server. The mappings stay, since the loader reads through inherited handles.
static void forget_connection_in_child(void) {
  pthread_mutex_init(&start_lock, NULL);
  Connection *inherited = current;
  if (!inherited) return;
  close_descriptors(inherited);
  pthread_mutex_init(&inherited->lock, NULL);
  current = NULL;
  was_forked = true;
}

__attribute__((constructor)) static void initialise(void) {
  for (size_t i = 0; i < LAYOUT_ROOT_COUNT; i++) root_cells[i].dispatch = dispatch_table;
  pthread_atfork(NULL, NULL, forget_connection_in_child);
}

// Lets the server tell an exit from a kill, after which it leaves no compiler running.
__attribute__((destructor)) static void note_exit(void) {
  Connection *connection = current;
  if (connection) *control_word(connection, LAYOUT_HOST_EXITING_OFFSET) = 1;
}

static Connection *connect_to_new_server(void) {
  if (address_space_limit() < (rlim_t)NEEDED_ADDRESS_SPACE_GIB << 30) {
    explain_address_space();
    return NULL;
  }
  // Mapped, not allocated: it is never freed, which a leak checker in the host would report.
  Connection *connection = mmap(NULL, sizeof *connection, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (connection == MAP_FAILED) return NULL;
  connection->memory_fd = connection->socket_fd = -1;
  pthread_mutex_init(&connection->lock, NULL);
  if (open_connection(connection)) {
    watch_host_for_tools(connection);
    return connection;
  }
  close_descriptors(connection);
  return NULL;
}

// NULL if the server cannot be started, which is reported once.
Connection *get_connection(void) {
  if (current) return current;
  pthread_mutex_lock(&start_lock);
  if (!current && !start_failed) {
    current = connect_to_new_server();
    start_failed = !current;
    if (start_failed) note_own_failure();
  }
  pthread_mutex_unlock(&start_lock);
  return current;
}

bool has_only_inherited_objects(void) { return was_forked && !current; }

// Says whether the server is still there.
bool check_server(Connection *connection) {
  struct pollfd socket = {.fd = connection->socket_fd};
  if (!connection->lost && poll(&socket, 1, 0) > 0) {
    // First, since another thread may exit as soon as it sees `lost`.
    note_own_failure();
    if (!atomic_exchange(&connection->lost, true)) report_lost_server("has ended; all OpenCL calls fail from now on");
  }
  return !connection->lost;
}
