// Kernels run on the host's own threads and beside its handlers, and must leave both as they were.
#define _GNU_SOURCE
#include "support.h"

#include <fenv.h>
#include <float.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

// A waiting thread runs the first by itself. The second may be long, so it shares that with the workers.
static const char STORES[] = "kernel void once(global int *p, long index) { p[index] = 1; }\n"
                             "kernel void often(global int *p, long index) { for (int i = 0; i <= p[1]; i++) p[index + 2 * i] = 1; }";

static void expect_kernels_to_fault(void) {
  for (int i = 0; i < 2; i++) {
    cl_kernel kernel = build_kernel(STORES, i ? "often" : "once");
    cl_mem buffer = new_buffer(8, (int[]){0, 0});
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    for (int round = 0; round < 3; round++) {
      OK(clSetKernelArg(kernel, 1, 8, &(cl_ulong){round == 2 ? 1ull << 60 : 0}));
      launch(kernel, 1, NULL);
      EXPECT(clFinish(queue), round == 2 ? CL_OUT_OF_RESOURCES : CL_SUCCESS);
    }
  }
}

static sigjmp_buf recovery;
static volatile sig_atomic_t handled_by;
static struct sigaction before_second;

static void first_handler(int number) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  if (sigismember(&blocked, number)) handled_by = 10 * handled_by + 1;
  siglongjmp(recovery, 1);
}

static void second_handler(int number, siginfo_t *info, void *context) {
  handled_by = 10 * handled_by + 2;
  before_second.sa_sigaction(number, info, context);
}

// Gives the handlers that ran, a digit for each.
static int fault_in_host(void) {
  volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  handled_by = 0;
  if (!sigsetjmp(recovery, 1)) *page = 1;
  return handled_by;
}

SCENARIO(keeps_its_own_fault_handlers) {
  signal(SIGSEGV, first_handler);
  open_device();
  expect_kernels_to_fault();
  EXPECT(fault_in_host(), 1);

  OK(sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = second_handler, .sa_flags = SA_SIGINFO}, &before_second));
  expect_kernels_to_fault();
  EXPECT(fault_in_host(), 21);

  OK(sigaction(SIGSEGV, &before_second, NULL));
  expect_kernels_to_fault();
  EXPECT(fault_in_host(), 1);
}

SCENARIO(dies_of_its_own_fault) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  open_device();
  EXPECT(add_one(1), 2);
  fault_in_host();
}

static void *fault_with_signals_blocked(void *unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  expect_kernels_to_fault();
  return unused;
}

static void *run_on_small_stack(void *unused) {
  expect_kernels_to_fault();
  return unused;
}

SCENARIO(waits_on_threads_that_cannot_run_kernels) {
  open_device();
  result_of(start_blocking(fault_with_signals_blocked, NULL));
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  OK(pthread_attr_setstacksize(&attributes, 128 * 1024));
  OK(pthread_create(&thread, &attributes, run_on_small_stack, NULL));
  result_of(thread);
}

static pthread_t main_thread;
static volatile sig_atomic_t ticks, stray_ticks;

static void tick(int number) {
  (void)number;
  if (pthread_equal(pthread_self(), main_thread)) ticks++;
  else stray_ticks++;
}

SCENARIO(keeps_its_floating_point_mode_and_its_signals) {
  enum { ITEMS = 4096 };
  static float results[ITEMS][2];
  main_thread = pthread_self();
  signal(SIGALRM, tick);
  // The workers are started by threads that inherit this mode.
  OK(fesetround(FE_UPWARD));
  open_device();
  cl_kernel kernel = build_kernel("kernel void k(global float2 *p, float one, float tiny) {\n"
                                  "  p[get_global_id(0)] = (float2)(one + tiny, one / (tiny - tiny));\n"
                                  "}",
                                  "k");
  cl_mem buffer = new_buffer(sizeof results, NULL);
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  OK(clSetKernelArg(kernel, 1, 4, &(float){1}));
  OK(clSetKernelArg(kernel, 2, 4, &(float){FLT_MIN}));
  OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL));
  OK(feclearexcept(FE_ALL_EXCEPT));
  feenableexcept(FE_DIVBYZERO);
  for (int round = 0; round < 200 || !ticks; round++) {
    launch(kernel, round % 2 ? ITEMS : 1, NULL);
    OK(clFinish(queue));
  }
  EXPECT(fetestexcept(FE_ALL_EXCEPT), 0);
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL));
  for (int i = 0; i < ITEMS; i++) EXPECT(results[i][0] == 1 && results[i][1] > FLT_MAX, 1);
  volatile float one = 1, tiny = FLT_MIN;
  EXPECT(one + tiny > 1, 1);
  EXPECT(stray_ticks, 0);
}

// Exits with SKIPPED before Linux 6.3.
static void forbid_executable_memory(void) {
  enum { SET_MEMORY_DENY_WRITE_EXECUTE = 65 };
  if (prctl(SET_MEMORY_DENY_WRITE_EXECUTE, 1L, 0L, 0L, 0L)) exit(SKIPPED);
}

SCENARIO(may_not_make_memory_executable) {
  open_device();
  forbid_executable_memory();
  launch(build_kernel("kernel void k(void) {}", "k"), 1, NULL);
  EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
}

SCENARIO(may_not_start_a_compiler) {
  forbid_executable_memory();
  EXPECT(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS, 0);
}

SCENARIO(has_no_memory_that_is_writable_and_executable) {
  open_device();
  launch(build_kernel("kernel void k(void) {}", "k"), 1, NULL);
  OK(clFinish(queue));
  EXPECT(count_generated_code() > 0, 1);
  EXPECT(count_mappings(" rwx", "["), 0);
}
