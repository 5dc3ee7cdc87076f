// Starts the server without disturbing the host, by a double fork: a short-lived intermediate process starts it, so
// that it is not the host's child. A host that waits for all its children would otherwise wait for ever.
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_UNUSED = DESCRIPTOR_MEMORY + SERVER_DESCRIPTORS };

typedef struct {
  const int *descriptors;
  char *const *arguments;
  char **environment;
  bool keeps_stderr;
  int error;
} SpawnRequest;

// V8 optimises on four threads by default. On a small machine they would take the core of the thread that they serve.
char *v8_pool_option(void) { return os_count_cores() <= 4 ? "--v8-pool-size=1" : "--v8-pool-size=4"; }

// Node's variables are meant for some other script, and slow its start. A preloaded sanitiser or
// tracer is meant for the host.
char **server_environment(void) {
  size_t count = 0;
  while (environ && environ[count]) count++;
  char **kept = calloc(count + 1, sizeof *kept);
  for (size_t from = 0, to = 0; kept && from < count; from++) {
    if (strncmp(environ[from], "NODE_", 5) && strncmp(environ[from], "LD_PRELOAD=", 11)) kept[to++] = environ[from];
  }
  return kept;
}

// Of the host's descriptors the server keeps only stderr.
static bool arrange_descriptors(const int *descriptors) {
  int copies[SERVER_DESCRIPTORS];
  for (int i = 0; i < SERVER_DESCRIPTORS; i++) copies[i] = fcntl(descriptors[i], F_DUPFD, FIRST_UNUSED);
  for (int i = 0; i < SERVER_DESCRIPTORS; i++) {
    if (dup2(copies[i], DESCRIPTOR_MEMORY + i) < 0) return false;
  }
  os_close_from(FIRST_UNUSED);
  // Node opens /dev/null in their place.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  return true;
}

static int run_intermediate(void *argument) {
  SpawnRequest *request = argument;
  if (!arrange_descriptors(request->descriptors)) {
    request->error = errno;
    return 0;
  }
  if (!request->keeps_stderr) close(STDERR_FILENO);
  // In a process group of its own, the terminal's Ctrl-C reaches the host alone, which may handle it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  pid_t server;
  request->error =
      posix_spawn(&server, request->arguments[0], NULL, &attributes, request->arguments, request->environment);
  // An upgrade may have removed the Node that this library was installed for.
  if (request->error == ENOENT) {
    request->error = posix_spawnp(&server, "node", NULL, &attributes, request->arguments, request->environment);
  }
  return 0;
}

int spawn_server(const int descriptors[SERVER_DESCRIPTORS], char *const arguments[], bool keeps_stderr) {
  // Where tools such as Valgrind copy the memory after all, its error stays 0, and a failure shows on the socket.
  SpawnRequest request = {descriptors, arguments, server_environment(), keeps_stderr, 0};
  if (!request.environment) return ENOMEM;
  int error = os_run_in_child(run_intermediate, &request);
  free(request.environment);
  return error ? error : request.error;
}
