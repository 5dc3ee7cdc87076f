// What the ICD library, the thread pool and the addon need beyond POSIX. linux.c has the system calls, and
// processor.c what depends on the instruction set.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

// Time and threads

enum { OS_FOREVER = -1 };

// The monotonic clock, in nanoseconds.
int64_t os_now(void);
// Sleeps if `word` holds `value`, and may return early. The word may be shared with another process.
void os_wait(_Atomic uint32_t *word, uint32_t value, int64_t nanoseconds);
void os_wake(_Atomic uint32_t *word, int count);
// The thread blocks every signal that it does not cause itself. 0 for the default stack. Gives an errno value, or 0.
int os_start_thread(pthread_t *thread, void *(*routine)(void *), void *argument, size_t stack_bytes, const char *name);
// The cores that this thread may run on.
int os_count_cores(void);
pid_t os_thread_id(void);
// The core that this thread is on, from 1.
uint32_t os_current_core(void);
// The bytes of stack below the caller. 0 on a stack that is not the thread's own, such as a coroutine's.
size_t os_stack_room(void);

// Memory

// Reserves `size` bytes at a multiple of `alignment`, with `margin` more on each side. All read as zero, and none
// is writable. NULL on failure.
char *os_reserve(size_t size, size_t alignment, size_t margin);
// Replaces whole pages with writable zeros, which the system does not count until they are touched.
bool os_map_sparse(void *start, size_t size);
// A file in memory that only its owner can open. Gives its descriptor, or -1.
int os_create_memory_file(const char *name);
// Replaces whole pages with a shared, writable mapping of a file.
bool os_map_file(void *start, size_t size, int fd, off_t offset);
bool os_punch_hole(int fd, off_t offset, off_t size);
// Asks for huge pages behind private memory, as it is touched.
void os_prefer_huge_pages(void *start, size_t size);
// Backs an aligned range of a mapped file with one huge page, now.
bool os_commit_huge_page(void *start, size_t size);
// As memcpy, but stops at memory that cannot be read. Gives the number of bytes that it copied.
size_t os_peek(void *to, const void *from, size_t size);

// Processes

// A descriptor that becomes readable when this process ends, or -1.
int os_open_own_process(void);
// The id of the process at the other end of a Unix socket, or 0 unless it belongs to this user.
pid_t os_peer_of_own_user(int socket);
// Stores the path of this process's executable, with no NUL after it.
bool os_program_path(char *path, size_t size);
typedef struct {
  // What was added to the file's addresses when it was loaded.
  uintptr_t base;
  // Empty for the program itself, and NULL for generated code.
  const char *path;
} OsModule;
// The program or shared library that holds an address.
OsModule os_module_of(const void *address);
// Calls `routine` in a child process, and waits for it. The child shares this process's memory, which costs nothing
// however large that is. It runs no signal handler, and its end raises no SIGCHLD. Gives an errno value, or 0.
int os_run_in_child(int (*routine)(void *), void *argument);
// Whether a descendant whose parent has ended becomes this process's child.
bool os_adopts_orphans(void);
void os_close_from(int first_fd);
// Whether the programs that this process starts are forbidden to generate code.
bool os_forbids_generated_code(void);

// The processor

// The best that the processor has of those that Cleat writes code for.
typedef enum { OS_NO_INSTRUCTION_SET = -1, OS_AVX2, OS_AVX512, OS_NEON } OsInstructionSet;
OsInstructionSet os_instruction_set(void);
// Discards the instructions that this core has fetched, since another may have just written code at their address.
void os_refetch_instructions(void);
// For the body of a spin loop.
void os_pause(void);
// Rounds to nearest, keeps subnormals and masks exceptions. Gives the previous mode and flags.
uint64_t os_use_default_floating_point(void);
void os_restore_floating_point(uint64_t saved);
// These two take the third argument of a signal handler.
uintptr_t os_interrupted_address(const void *context);
// Makes the thread call `function`, which must not return, once the handler has returned.
void os_resume_in(void *context, void (*function)(void));
