// What the test hosts share. A host exits with 0 when all that it expects holds.
#pragma once

#include "cleat-cl.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(actual, expected) expect_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define OK(call) EXPECT(call, CL_SUCCESS)

void expect_equal(long long actual, long long expected, const char *text, const char *file, int line);

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;

// Sets the four above.
void open_device(void);
cl_command_queue new_queue(void);
cl_mem new_buffer(size_t size, void *contents);
cl_kernel build_kernel(const char *source, const char *name);
void launch(cl_kernel kernel, size_t items, cl_event *event);
int read_int(cl_mem buffer);
int status_of(cl_event event);
// By a kernel, in a program of its own.
int add_one(int value);
// Returns once the kernel is running. It ends when the word that this gives is set.
volatile int *start_endless_kernel(cl_event *event);

// Starts a thread, and gives it a moment to block.
pthread_t start_blocking(void *(*routine)(void *), void *argument);
void *wait_for(void *event);
intptr_t result_of(pthread_t thread);

// The lines of /proc/self/maps that have one text and lack the other.
int count_mappings(const char *wanted, const char *unwanted);
// The mappings that hold kernels' machine code.
int count_generated_code(void);
// The exit status of a scenario that this machine cannot run.
enum { SKIPPED = 77 };

// The process that has this host's memory file open.
int find_server(void);

// Declares a scenario, which runs when its name is the program's argument.
#define SCENARIO(name)                                                                                                 \
  static void name(void);                                                                                              \
  __attribute__((constructor)) static void add_##name(void) { add_scenario(#name, name); }                             \
  static void name(void)

void add_scenario(const char *name, void (*run)(void));
