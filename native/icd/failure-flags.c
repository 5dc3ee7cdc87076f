// Tells the `cleat` command that supervises this program, if one does, that Cleat has failed.
// See src/icd/reports/failure-flags.ts, and src/icd/reports/report-log.ts for the variable's two words.
#include "icd.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void note_own_failure(void) {
  const char *spool = secure_getenv("CLEAT_INTERNAL_FAILURE_FLAGS");
  char path[64], name[64], target[PATH_MAX] = "";
  if (!spool || sscanf(spool, "%63s %63s", path, name) != 2) return;
  if (readlink(path, target, sizeof target - 1) < 0 || !strstr(target, name)) return;
  int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (fd < 0) return;
  dprintf(fd, "\"own-failure\"\n");
  close(fd);
}
