// The process's one connection to its server, made on first use. It is never taken down, because
// static destructors may call in until the very end; the server sees the process go, and exits.
#include "../server/server.h"
#include "digest.h"
#include "icd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

Cell root_cells[LAYOUT_ROOT_COUNT];

static Connection *_Atomic current;
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static bool start_failed, was_forked;

static bool fail(const char *what, int error) {
  fprintf(stderr, "cleat: cannot %s: %s\n", what, strerror(error));
  return false;
}

static void explain_address_space(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY) return;
  fprintf(stderr, "cleat: address space is limited to %llu MiB; raise that, or lift it with 'ulimit -v unlimited'\n",
          (unsigned long long)limit.rlim_cur >> 20);
}

static void report_lost_server(const char *when) {
  fprintf(stderr, "cleat: the Node.js process that runs OpenCL %s\n", when);
  explain_address_space();
}

// A host that started with a standard stream closed may still write to its number, or replace it.
static int above_standard_streams(int fd) {
  if (fd < 0 || fd > STDERR_FILENO) return fd;
  int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(fd);
  return moved;
}

// The server sends 1 when it is ready, or 0 once it has said why it cannot start. Gives -1 if it ends without either.
static int await_server(int socket) {
  char ready = 0;
  ssize_t count;
  do count = recv(socket, &ready, 1, 0);
  while (count < 0 && errno == EINTR);
  return count == 1 ? ready : -1;
}

static int ask_standby(Connection *connection, int host, char *const arguments[]) {
  const char *name = secure_getenv("CLEAT_INTERNAL_STANDBY");
  int socket = name ? above_standard_streams(claim_standby(name, connection->memory_fd, host, arguments)) : -1;
  if (socket < 0) return -1;
  connection->socket_fd = socket;
  int answer = await_server(socket);
  if (answer < 0) {
    connection->socket_fd = -1;
    close(socket);
  }
  return answer;
}

static bool start_own_server(Connection *connection, int host, char *const arguments[]) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets)) return fail("create a socket", errno);
  connection->socket_fd = above_standard_streams(sockets[0]);
  int socket = above_standard_streams(sockets[1]);
  int error = spawn_server((int[]){connection->memory_fd, socket, host < 0 ? socket : host}, arguments, true);
  close(socket);
  if (error) {
    fprintf(stderr, "cleat: cannot start Node.js (%s): %s\n", node_path, strerror(error));
    return false;
  }
  int answer = await_server(connection->socket_fd);
  if (answer < 0) report_lost_server("ended while starting");
  return answer > 0;
}

static bool start_server(Connection *connection) {
  // The socket alone would keep the server alive for as long as any copy of it is open.
  int host = above_standard_streams(os_open_own_process());
  char addresses[80];
  snprintf(addresses, sizeof addresses, "%p,%p,%p,%d", (void *)connection->control, (const void *)dispatch_table,
           (void *)root_cells, (int)getpid());
  char *command[] = {node_path, v8_pool_option(), server_path, native_folder, addresses, SOURCES_DIGEST, NULL};
  char **script_arguments = command + 3;
  int answer = ask_standby(connection, host, script_arguments);
  bool is_ready = answer < 0 ? start_own_server(connection, host, command) : answer;
  if (host >= 0) close(host);
  return is_ready;
}

static void *move_bytes(void *connection) {
  serve_mailbox(connection, LAYOUT_TRANSFER_MAILBOX, NULL);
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

static bool start_thread(pthread_t *thread, void *(*routine)(void *), void *argument, const char *name) {
  int error = os_start_thread(thread, routine, argument, 0, name);
  if (error) return fail("start a thread", error);
  pthread_detach(*thread);
  return true;
}

void start_native_kernel_thread(Connection *connection, uint32_t mailbox) {
  if (start_thread(&(pthread_t){0}, run_native_kernels, (void *)(uintptr_t)mailbox, "cleat-native")) return;
  // The server would wait for ever for the kernel to return.
  note_own_failure();
  connection->lost = true;
}

static void report_to_server(void *connection) { wake_server(connection); }

static bool open_connection(Connection *connection) {
  connection->memory_fd = above_standard_streams(os_create_memory_file("cleat"));
  if (connection->memory_fd < 0) return fail("create shared memory", errno);
  connection->control = os_reserve(LAYOUT_CONTROL_BYTES, POOL_GUARD_BYTES, POOL_GUARD_BYTES);
  if (connection->control && os_map_file(connection->control, LAYOUT_CONTROL_BYTES, connection->memory_fd, 0)) {
    connection->jobs = (Ring *)(connection->control + LAYOUT_JOBS_OFFSET);
    connection->pool = pool_create(connection->jobs, connection->memory_fd, report_to_server, connection);
  }
  if (!connection->pool) return fail("map shared memory (see ulimit -v)", errno);

  // The server sizes the file, so nothing may touch the mapping before it is ready.
  return start_server(connection) && start_thread(&(pthread_t){0}, pool_serve_calls, connection->pool, "cleat-pool") &&
         start_thread(&(pthread_t){0}, move_bytes, connection, "cleat-transfers") &&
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

static Connection *connect_to_new_server(void) {
  if (server_path[0] != '/') {
    fputs("cleat: cannot start: load the copy of this library that 'cleat icd path' names\n", stderr);
    return NULL;
  }
  if (os_forbids_generated_code()) {
    fputs("cleat: cannot start: this process may not make memory executable (MemoryDenyWriteExecute)\n", stderr);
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
