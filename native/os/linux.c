#include "os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Older headers lack these, and older kernels refuse them.
enum { ADVICE_COLLAPSE = 25, GET_MEMORY_DENY_WRITE_EXECUTE = 66, DENIED_AND_INHERITED = 1 };
enum { CALL_PIDFD_OPEN = 434, CALL_CLOSE_RANGE = 436 };

enum { NANOSECONDS_PER_SECOND = 1000000000, CHILD_STACK_BYTES = 256 * 1024 };

int64_t os_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

void os_wait(_Atomic uint32_t *word, uint32_t value, int64_t nanoseconds) {
  struct timespec timeout = {nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND};
  syscall(SYS_futex, word, FUTEX_WAIT, value, nanoseconds == OS_FOREVER ? NULL : &timeout, NULL, 0);
}

void os_wake(_Atomic uint32_t *word, int count) { syscall(SYS_futex, word, FUTEX_WAKE, count, NULL, NULL, 0); }

int os_start_thread(pthread_t *thread, void *(*routine)(void *), void *argument, size_t stack_bytes, const char *name) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_bytes) pthread_attr_setstacksize(&attributes, stack_bytes);

  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  int error = pthread_create(thread, &attributes, routine, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  if (!error) pthread_setname_np(*thread, name);
  return error;
}

int os_count_cores(void) {
  cpu_set_t cores;
  // It fails if the machine has more cores than the set can hold.
  return sched_getaffinity(0, sizeof cores, &cores) ? CPU_SETSIZE : CPU_COUNT(&cores);
}

pid_t os_thread_id(void) { return (pid_t)syscall(SYS_gettid); }

uint32_t os_current_core(void) { return (uint32_t)sched_getcpu() + 1; }

size_t os_stack_room(void) {
  static _Thread_local struct {
    bool is_known;
    void *bottom;
    size_t size;
  } stack;
  pthread_attr_t attributes;
  if (!stack.is_known && !pthread_getattr_np(pthread_self(), &attributes)) {
    pthread_attr_getstack(&attributes, &stack.bottom, &stack.size);
    pthread_attr_destroy(&attributes);
  }
  stack.is_known = true;
  size_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.bottom;
  return room < stack.size ? room : 0;
}

char *os_reserve(size_t size, size_t alignment, size_t margin) {
  char *reserved = mmap(NULL, size + 2 * margin + alignment, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved == MAP_FAILED) return NULL;
  size_t before = -(uintptr_t)(reserved + margin) & (alignment - 1);
  char *start = reserved + before + margin;
  if (before) munmap(reserved, before);
  munmap(start + size + margin, alignment - before);
  return start;
}

bool os_map_sparse(void *start, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
  if (mmap(start, size, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) return false;
  madvise(start, size, MADV_NOHUGEPAGE);
  madvise(start, size, MADV_DONTDUMP);
  return true;
}

int os_create_memory_file(const char *name) {
  int fd = memfd_create(name, MFD_CLOEXEC);
  // It starts with every permission, and other processes can open it by its descriptor's path.
  if (fd >= 0) fchmod(fd, S_IRUSR | S_IWUSR);
  return fd;
}

bool os_map_file(void *start, size_t size, int fd, off_t offset) {
  if (mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, offset) == MAP_FAILED) return false;
  // Dumping core would commit every page.
  madvise(start, size, MADV_DONTDUMP);
  return true;
}

bool os_punch_hole(int fd, off_t offset, off_t size) {
  return !fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
}

void os_prefer_huge_pages(void *start, size_t size) { madvise(start, size, MADV_HUGEPAGE); }

bool os_commit_huge_page(void *start, size_t size) {
  // The kernel leaves a range alone unless some page of it exists.
  (void)*(volatile char *)start;
  return !madvise(start, size, ADVICE_COLLAPSE);
}

// The system also checks the source of a write. It is given no more than a page, since it may refuse the whole.
static size_t peek_through_pipe(char *to, const char *from, size_t size) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return 0;
  size_t done = 0;
  for (size_t step; done < size; done += step) {
    step = PIPE_BUF - (uintptr_t)(from + done) % PIPE_BUF;
    if (step > size - done) step = size - done;
    if (write(ends[1], from + done, step) < 0 || read(ends[0], to + done, step) < 0) break;
  }
  close(ends[0]);
  close(ends[1]);
  return done;
}

size_t os_peek(void *to, const void *from, size_t size) {
  ssize_t copied = process_vm_readv(getpid(), &(struct iovec){to, size}, 1, &(struct iovec){(void *)from, size}, 1, 0);
  if (copied >= 0) return (size_t)copied;
  // qemu-user lacks that call, and some containers forbid it.
  return errno == EFAULT ? 0 : peek_through_pipe(to, from, size);
}

int os_open_own_process(void) { return (int)syscall(CALL_PIDFD_OPEN, getpid(), 0); }

pid_t os_peer_of_own_user(int socket) {
  struct ucred peer;
  bool is_known = !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
  return is_known && peer.uid == geteuid() ? peer.pid : 0;
}

bool os_program_path(char *path, size_t size) { return readlink("/proc/self/exe", path, size) > 0; }

typedef struct {
  uintptr_t address;
  OsModule found;
} ModuleSearch;

static int match_module(struct dl_phdr_info *info, size_t size, void *argument) {
  (void)size;
  ModuleSearch *search = argument;
  for (int i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || search->address - info->dlpi_addr - segment->p_vaddr >= segment->p_memsz) continue;
    search->found = (OsModule){info->dlpi_addr, info->dlpi_name};
    return 1;
  }
  return 0;
}

OsModule os_module_of(const void *address) {
  ModuleSearch search = {.address = (uintptr_t)address};
  dl_iterate_phdr(match_module, &search);
  return search.found;
}

int os_run_in_child(int (*routine)(void *), void *argument) {
  char *stack = malloc(CHILD_STACK_BYTES);
  if (!stack) return ENOMEM;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_t pid = clone(routine, stack + CHILD_STACK_BYTES, CLONE_VM | CLONE_VFORK, argument);
  // qemu-user starts no process that ends without this signal.
  if (pid < 0 && errno == EINVAL) pid = clone(routine, stack + CHILD_STACK_BYTES, SIGCHLD, argument);
  int error = pid < 0 ? errno : 0;
  if (!error) waitpid(pid, NULL, __WALL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  free(stack);
  return error;
}

bool os_adopts_orphans(void) {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper, 0L, 0L, 0L);
  return is_subreaper || getpid() == 1;
}

void os_close_from(int first_fd) {
  if (!syscall(CALL_CLOSE_RANGE, first_fd, ~0U, 0)) return;
  for (long fd = first_fd, limit = sysconf(_SC_OPEN_MAX); fd < limit; fd++) close((int)fd);
}

bool os_forbids_generated_code(void) {
  return prctl(GET_MEMORY_DENY_WRITE_EXECUTE, 0L, 0L, 0L, 0L) == DENIED_AND_INHERITED;
}
