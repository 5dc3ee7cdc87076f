// Starts the server without disturbing the host, by a double fork: a short-lived intermediate process starts it, so
// that it is not the host's child. A host that waits for all its children would otherwise wait for ever. The
// intermediate process shares the host's memory, which costs nothing however large that is, and its end raises no
// SIGCHLD.
#include "icd.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 256 * 1024, DESCRIPTOR_COUNT = 3, FIRST_UNUSED = DESCRIPTOR_MEMORY + DESCRIPTOR_COUNT };

typedef struct {
  const int *descriptors;
  char *const *arguments;
  char **environment;
  int error;
} SpawnRequest;

// Node's variables are meant for some other script, and slow its start. A preloaded sanitiser or
// tracer is meant for the host.
static char **server_environment(void) {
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
  int copies[DESCRIPTOR_COUNT];
  for (int i = 0; i < DESCRIPTOR_COUNT; i++) copies[i] = fcntl(descriptors[i], F_DUPFD, FIRST_UNUSED);
  for (int i = 0; i < DESCRIPTOR_COUNT; i++) {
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
  // An upgrade may have removed the Node that this library was built for.
  if (request->error == ENOENT) {
    request->error = posix_spawnp(&server, "node", NULL, &attributes, request->arguments, request->environment);
  }
  return 0;
}

// Gives an errno value, or 0. The descriptors become DESCRIPTOR_MEMORY and the two after it.
int spawn_server(const int descriptors[3], char *const arguments[]) {
  SpawnRequest request = {descriptors, arguments, server_environment(), ENOMEM};
  char *stack = malloc(STACK_BYTES);
  if (stack && request.environment) {
    // The host's handlers must not run in the intermediate process.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    // Where tools such as Valgrind copy the memory after all, this stays 0, and a failure shows on the socket.
    request.error = 0;
    pid_t pid = clone(run_intermediate, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, &request);
    if (pid < 0) request.error = errno;
    else waitpid(pid, NULL, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
  }
  free(stack);
  free(request.environment);
  return request.error;
}
