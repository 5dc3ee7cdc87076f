// The thread pool alone in a process, for a driver that shares a file with it. The ring is at the start of the file.
// Each report is a byte on standard output, and the process ends with its standard input.
#include "pool/pool.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SHARED_FD = 3 };

static void report(void *unused) {
  (void)unused;
  if (write(STDOUT_FILENO, "", 1) < 0) _exit(1);
}

int main(void) {
  Ring *ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, SHARED_FD, 0);
  Pool *pool = ring == MAP_FAILED ? NULL : pool_create(ring, SHARED_FD, report, NULL);
  pthread_t server;
  if (!pool || os_start_thread(&server, pool_serve_calls, pool, 0, "calls")) abort();
  _exit(read(STDIN_FILENO, &(char){0}, 1) != 0);
}
