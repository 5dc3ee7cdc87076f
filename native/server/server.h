// How a server process is started, by the ICD library or ahead of time by the `cleat` command.
#pragma once

#include "../icd/protocol.h"
#include "../os/os.h"

enum { SERVER_DESCRIPTORS = 3 };

// spawn.c

// The descriptors become DESCRIPTOR_MEMORY and the two after it. Gives an errno value, or 0.
int spawn_server(const int descriptors[SERVER_DESCRIPTORS], char *const arguments[], bool keeps_stderr);
// The option that sizes V8's pool of threads.
char *v8_pool_option(void);
// The variables that a server gets. The caller frees the list. NULL if there is no memory.
char **server_environment(void);

// standby.c, whose other end is src/icd/server/standby.ts

// Starts a server that waits for a host at the abstract socket `name`. Gives an errno value, or 0.
int spawn_standby(const char *name, char *const arguments[]);
// Offers this process to the standby at `name`, with the arguments that a new server would get. Gives a socket, which
// the standby closes if it declines, or -1.
int claim_standby(const char *name, int memory_fd, int process_fd, char *const arguments[]);
// In the standby. Gives a host's process id once it has that host's descriptors, 0 after the wait, or -1 for never.
int accept_claim(int milliseconds);
