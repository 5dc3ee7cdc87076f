// Calls generated code so that a fault, a trap or an interrupt ends the call, and not the process.
//
// The pool's handler takes only the signals that arise in generated code, and passes the others to the handler
// that it replaced. The host may install a handler at any time, so the pool checks before it runs a job, and puts
// its own on top again. That handler may in turn chain to the pool's earlier one, or restore it later. So each
// installation is a distinct function with its own predecessor, and the chain has no cycle.
#include "internal.h"

#include <sched.h>
#include <setjmp.h>
#include <signal.h>

// An interrupt borrows one of these, so that the pool takes no other signal from the host.
enum { SIGNAL_COUNT = 3, INTERRUPT_SIGNAL = SIGILL };
static const int SIGNALS[SIGNAL_COUNT] = {SIGSEGV, SIGBUS, SIGILL};

// The check takes four system calls, which is more than a short job does.
enum { CHECK_LASTS_NANOSECONDS = 10 * 1000 };
enum { MAX_GROUPS_PER_CALL = 1 << 30 };

enum { OUTSIDE_KERNEL, IN_KERNEL, SIGNAL_SENT };

typedef void (*Kernel)(uint64_t launch_block, uint64_t scratch, int64_t first_group, int32_t groups);
typedef void (*Handler)(int, siginfo_t *, void *);

typedef struct {
  sigjmp_buf escape;
  const Job *job;
  Interruptible *self;
  volatile uint32_t failure;
} KernelCall;

// Any other model may allocate on first use, which a signal handler must not.
static _Thread_local KernelCall *volatile current __attribute__((tls_model("initial-exec")));

enum { MAX_INSTALLATIONS = 8 };

typedef struct {
  int count;
  struct sigaction replaced[MAX_INSTALLATIONS];
  // Whether a replaced handler that asked for SA_RESETHAND has had its signal.
  atomic_bool is_spent[MAX_INSTALLATIONS];
} Installations;

static Installations installations[SIGNAL_COUNT];
static pthread_mutex_t install_lock = PTHREAD_MUTEX_INITIALIZER;

static void escape_from_kernel(void) { siglongjmp(current->escape, 1); }

static uint32_t failure_of_fault(int number, const siginfo_t *info) {
  if (number == SIGILL) return FAILURE_TRAP;
  return (uintptr_t)info->si_addr == POOL_MISALIGNED_ATOMIC_ADDRESS ? FAILURE_MISALIGNED_ATOMIC : FAILURE_BAD_ACCESS;
}

// Leaving by way of the handler's return restores the signal mask, and all else that its entry changed.
static bool take_signal(int number, const siginfo_t *info, void *context) {
  KernelCall *call = current;
  if (!call) return false;
  bool is_fault = info->si_code > 0;
  bool is_interrupt = !is_fault && number == INTERRUPT_SIGNAL &&
                      atomic_compare_exchange_strong(&call->self->state, &(uint32_t){SIGNAL_SENT}, IN_KERNEL);
  bool is_in_kernel = os_interrupted_address(context) - call->job->code < call->job->code_bytes;
  if (!is_in_kernel || !(is_fault || is_interrupt)) return is_interrupt;
  call->failure = is_interrupt ? FAILURE_CANCELLED : failure_of_fault(number, info);
  os_resume_in(context, escape_from_kernel);
  return true;
}

// Does what the system would have done if the pool had installed nothing.
static void pass_on(int installation, int number, siginfo_t *info, void *context) {
  int index = 0;
  while (SIGNALS[index] != number) index++;
  const struct sigaction *other = &installations[index].replaced[installation];
  bool is_fault = info->si_code > 0;
  bool is_spent = other->sa_flags & SA_RESETHAND && atomic_exchange(&installations[index].is_spent[installation], true);

  if (other->sa_handler == SIG_IGN && !is_fault) return;
  if (is_spent || other->sa_handler == SIG_DFL || other->sa_handler == SIG_IGN) {
    signal(number, SIG_DFL);
    // A fault happens again by itself, and so a core dump shows where.
    if (!is_fault) raise(number);
    return;
  }
  sigset_t blocked = other->sa_mask;
  if (!(other->sa_flags & SA_NODEFER)) sigaddset(&blocked, number);
  pthread_sigmask(SIG_BLOCK, &blocked, NULL);
  if (other->sa_flags & SA_SIGINFO) other->sa_sigaction(number, info, context);
  else other->sa_handler(number);
}

#define DEFINE_HANDLER(installation)                                                                                   \
  static void handler_##installation(int number, siginfo_t *info, void *context) {                                     \
    if (!take_signal(number, info, context)) pass_on(installation, number, info, context);                             \
  }
DEFINE_HANDLER(0) DEFINE_HANDLER(1) DEFINE_HANDLER(2) DEFINE_HANDLER(3)
DEFINE_HANDLER(4) DEFINE_HANDLER(5) DEFINE_HANDLER(6) DEFINE_HANDLER(7)
static const Handler HANDLERS[MAX_INSTALLATIONS] = {handler_0, handler_1, handler_2, handler_3,
                                                    handler_4, handler_5, handler_6, handler_7};

// A host that saves and restores handlers with `signal` drops SA_SIGINFO, so the flags count too.
static bool is_installed(int number, struct sigaction *action, int *installation) {
  sigaction(number, NULL, action);
  for (*installation = 0; *installation < MAX_INSTALLATIONS; ++*installation) {
    if (action->sa_sigaction == HANDLERS[*installation]) return action->sa_flags & SA_SIGINFO;
  }
  return false;
}

// The installation that chains to `action`: an earlier one if possible. MAX_INSTALLATIONS if none is left.
static int installation_over(Installations *all, const struct sigaction *action) {
  int found = 0;
  while (found < all->count &&
         (all->replaced[found].sa_handler != action->sa_handler || all->replaced[found].sa_flags != action->sa_flags)) {
    found++;
  }
  if (found == MAX_INSTALLATIONS) return found;
  if (found == all->count) all->replaced[all->count++] = *action;
  all->is_spent[found] = false;
  return found;
}

static void unlock_in_child(void) { pthread_mutex_init(&install_lock, NULL); }

__attribute__((constructor)) static void initialise(void) { pthread_atfork(NULL, NULL, unlock_in_child); }

static bool install_handler(int index) {
  struct sigaction action;
  int installation;
  if (is_installed(SIGNALS[index], &action, &installation)) return true;
  pthread_mutex_lock(&install_lock);
  if (!is_installed(SIGNALS[index], &action, &installation)) {
    if (installation == MAX_INSTALLATIONS) installation = installation_over(&installations[index], &action);
    // `pass_on` blocks what the other handler expects. Go and sanitisers require SA_ONSTACK.
    action = (struct sigaction){.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | SA_ONSTACK};
    if (installation < MAX_INSTALLATIONS) {
      action.sa_sigaction = HANDLERS[installation];
      sigaction(SIGNALS[index], &action, NULL);
    }
  }
  pthread_mutex_unlock(&install_lock);
  return installation < MAX_INSTALLATIONS;
}

bool can_catch_faults(void) {
  static _Thread_local int64_t valid_until;
  if (os_now() < valid_until) return true;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  bool can_catch = true;
  for (int i = 0; i < SIGNAL_COUNT; i++) can_catch &= install_handler(i) && !sigismember(&blocked, SIGNALS[i]);
  if (can_catch) valid_until = os_now() + CHECK_LASTS_NANOSECONDS;
  return can_catch;
}

static void call_entry(const Job *job, KernelArguments arguments) {
  for (uint64_t done = 0; done < arguments.groups; done += MAX_GROUPS_PER_CALL) {
    uint64_t left = arguments.groups - done;
    ((Kernel)job->entry)(arguments.launch_block, arguments.scratch, (int64_t)(arguments.first_group + done),
                         left < MAX_GROUPS_PER_CALL ? (int32_t)left : MAX_GROUPS_PER_CALL);
  }
}

uint32_t call_kernel(Interruptible *self, const Job *job, KernelArguments arguments) {
  // The host's thread keeps its own mode and flags, and a worker must not use the mode that it inherited.
  uint64_t floating_point = os_use_default_floating_point();
  os_refetch_instructions();
  KernelCall call;
  call.job = job;
  call.self = self;
  call.failure = FAILURE_NONE;
  current = &call;
  self->thread = pthread_self();
  atomic_store_explicit(&self->state, IN_KERNEL, memory_order_release);
  if (!sigsetjmp(call.escape, 0)) call_entry(job, arguments);
  // A signal that is on its way must arrive here, and not in the host's own code.
  while (!atomic_compare_exchange_strong(&self->state, &(uint32_t){IN_KERNEL}, OUTSIDE_KERNEL)) sched_yield();
  current = NULL;
  os_restore_floating_point(floating_point);
  return call.failure;
}

void interrupt_kernel(Interruptible *other) {
  if (other->state != IN_KERNEL || !can_catch_faults()) return;
  if (atomic_compare_exchange_strong(&other->state, &(uint32_t){IN_KERNEL}, SIGNAL_SENT)) {
    pthread_kill(other->thread, INTERRUPT_SIGNAL);
  }
}
