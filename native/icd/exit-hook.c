// Lets a tool finish the launches that a program leaves running when it exits, or when one of its tests ends.
// src/icd/reports/host-process.ts is the server's side.
#include "icd.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static Connection *watched;
static pid_t owner;

static cl_int finish_launches(bool is_exiting) {
  if (!watched || owner != getpid()) return 0;
  // A signal handler may call `exit` while its thread holds the lock.
  if (pthread_mutex_timedlock(&watched->lock, &(struct timespec){.tv_sec = time(NULL) + 2})) return 0;
  pthread_mutex_unlock(&watched->lock);
  Call call;
  begin_call(&call, OPCODE_FINISH_LAUNCHES, CALL_SYNCHRONOUS);
  put_word(&call, is_exiting);
  return finish_call(&call);
}

// For test frameworks: returns once the launches that have started are checked. See docs/tools/reports.md.
EXPORTED void cleatFinishChecks(void) { finish_launches(false); }

static void before_exit(void) {
  cl_int status = finish_launches(true);
  // glibc lets a handler call `exit` again: it runs the remaining handlers, and uses the new status.
  if (status > 0) exit(status);
}

static bool is_on(const char *variable) {
  const char *value = getenv(variable);
  return value && *value && strcmp(value, "0");
}

void watch_host_for_tools(Connection *connection) {
  if (!is_on("CLEAT_CHECK") && !is_on("CLEAT_INTERNAL_PROFILE")) return;
  // A forked child inherits the handler.
  if (!watched) atexit(before_exit);
  watched = connection;
  owner = getpid();
  if (is_on("CLEAT_CHECK") && strcmp(getenv("CLEAT_CHECK"), "oclgrind")) enable_host_stacks();
}
