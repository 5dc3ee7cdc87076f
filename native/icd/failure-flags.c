// Tells the `cleat` command that supervises this program, if one does, that Cleat has failed.
// src/icd/reports/supervisor-link.ts describes the variable and the exchange.
#include "icd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool send_flag(const char *address, const char *token) {
  struct sockaddr_un name = {.sun_family = AF_UNIX};
  memcpy(name.sun_path, address, strnlen(address, sizeof name.sun_path));
  if (address[0] == '@') name.sun_path[0] = 0;
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) return false;
  char text[160];
  int size = snprintf(text, sizeof text, "%.63s flags\n\"own-failure\"\n", token);
  // Waiting for the greeting makes sure that the supervisor has accepted the connection before this process ends.
  bool is_sent = !connect(fd, (struct sockaddr *)&name, sizeof name) && send(fd, text, size, MSG_NOSIGNAL) == size &&
                 recv(fd, text, sizeof text, 0) > 0;
  close(fd);
  return is_sent;
}

void note_own_failure(void) {
  const char *link = secure_getenv("CLEAT_INTERNAL_FLAGS");
  char text[320], *rest = text;
  snprintf(text, sizeof text, "%s", link ? link : "");
  // Not sscanf, which the headers of glibc 2.38 turn into a function that older versions lack.
  const char *token = strsep(&rest, " "), *abstract = strsep(&rest, " "), *path = rest;
  if (path && !send_flag(abstract, token)) send_flag(path, token);
}
