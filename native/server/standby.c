// Hands a host's descriptors, arguments and variables to a server that is already running.
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

// The host's memory file, its process and its standard error.
enum { PASSED_DESCRIPTORS = 3 };

typedef struct {
  struct msghdr header;
  struct iovec data;
  char byte;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(PASSED_DESCRIPTORS * sizeof(int))];
} Message;

static struct cmsghdr *open_message(Message *message) {
  *message = (Message){
      .header = {.msg_iov = &message->data,
                 .msg_iovlen = 1,
                 .msg_control = message->control,
                 .msg_controllen = sizeof message->control},
      .data = {&message->byte, 1},
  };
  return CMSG_FIRSTHDR(&message->header);
}

static struct sockaddr_un abstract_address(const char *name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
  return address;
}

int spawn_standby(const char *name, char *const arguments[]) {
  struct sockaddr_un address = abstract_address(name);
  int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), launcher = os_open_own_process();
  // With no backlog one host can wait to be accepted, and the others are turned away at once.
  bool listens = launcher >= 0 && !bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, 0);
  // Until it has a host, it must not hold a pipe open that somebody is reading to its end.
  int error = listens ? spawn_server((int[]){listener, listener, launcher}, arguments, false) : errno;
  close(listener);
  close(launcher);
  return error;
}

// Each string keeps its NUL, and an empty one ends the list.
static bool send_strings(int socket, char *const strings[]) {
  char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  if (!stream) return false;
  for (; *strings; strings++) fwrite(*strings, 1, **strings ? strlen(*strings) + 1 : 0, stream);
  fputc('\0', stream);
  bool is_sent = !fclose(stream) && send(socket, text, size, MSG_NOSIGNAL) == (ssize_t)size;
  free(text);
  return is_sent;
}

static bool send_claim(int socket, int memory_fd, int process_fd, char *const arguments[]) {
  const int descriptors[PASSED_DESCRIPTORS] = {memory_fd, process_fd, STDERR_FILENO};
  Message message;
  struct cmsghdr *rights = open_message(&message);
  *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof descriptors), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), descriptors, sizeof descriptors);

  char thread[16];
  snprintf(thread, sizeof thread, "%d", (int)os_thread_id());
  char **environment = server_environment();
  bool is_sent = environment && sendmsg(socket, &message.header, MSG_NOSIGNAL) == 1 &&
                 send_strings(socket, (char *[]){thread, NULL}) && send_strings(socket, arguments) &&
                 send_strings(socket, environment);
  free(environment);
  return is_sent;
}

int claim_standby(const char *name, int memory_fd, int process_fd, char *const arguments[]) {
  // The socket would take the number of a closed standard error, and be sent in its place.
  if (fcntl(STDERR_FILENO, F_GETFD) < 0) return -1;
  struct sockaddr_un address = abstract_address(name);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return -1;
  // Any user can take a name that has become free.
  if (!connect(fd, (struct sockaddr *)&address, sizeof address) && os_peer_of_own_user(fd) &&
      !fcntl(fd, F_SETFL, 0) && send_claim(fd, memory_fd, process_fd, arguments)) {
    return fd;
  }
  close(fd);
  return -1;
}

int accept_claim(int milliseconds) {
  struct pollfd watched[] = {{DESCRIPTOR_SOCKET, POLLIN, 0}, {DESCRIPTOR_HOST, POLLIN, 0}};
  if (poll(watched, 2, milliseconds) <= 0) return 0;
  int socket = watched[0].revents ? accept(DESCRIPTOR_SOCKET, NULL, NULL) : -1;
  pid_t host = os_peer_of_own_user(socket);
  Message message;
  struct cmsghdr *rights = open_message(&message);
  if (!host || recvmsg(socket, &message.header, 0) != 1) return -1;

  int received[1 + PASSED_DESCRIPTORS] = {socket};
  if (rights->cmsg_len != CMSG_LEN(PASSED_DESCRIPTORS * sizeof(int))) return -1;
  memcpy(received + 1, CMSG_DATA(rights), PASSED_DESCRIPTORS * sizeof(int));
  const int places[] = {DESCRIPTOR_SOCKET, DESCRIPTOR_MEMORY, DESCRIPTOR_HOST, STDERR_FILENO};
  for (int i = 0; i <= PASSED_DESCRIPTORS; i++) {
    if (dup3(received[i], places[i], places[i] == STDERR_FILENO ? 0 : O_CLOEXEC) < 0) return -1;
    close(received[i]);
  }
  return host;
}
