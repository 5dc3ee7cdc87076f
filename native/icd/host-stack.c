// Takes the host's stack at each launch, and at each call that waits for the server, for the checker's reports.
// A request carries only a hash of its stack. The frames are sent once, when the hash is first seen, and the
// server symbolises them only if there is a finding. src/icd/reports/host-process.ts reads them.
#include "icd.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#if __has_include(<execinfo.h>)
#include <execinfo.h>
#else
#define backtrace(frames, capacity) 0
#endif

enum { MAX_FRAMES = 32, SENT_COUNT = 4096, CALLER_DEPTH = 8 };

typedef struct {
  bool is_python;
  int count;
  // A return address, or a code object and a line.
  void *code[MAX_FRAMES];
  int lines[MAX_FRAMES];
} Stack;

static bool is_enabled;
// A direct-mapped cache of the hashes that the server knows.
static _Atomic uint64_t sent[SENT_COUNT];

// The parts of CPython's C API that are needed, which exist from 3.9 on.
static struct {
  int (*Py_IsInitialized)(void), (*PyGILState_Check)(void), (*PyGILState_Ensure)(void);
  void (*PyGILState_Release)(int), (*Py_IncRef)(void *), (*Py_DecRef)(void *);
  void *(*PyGILState_GetThisThreadState)(void), *(*PyEval_GetFrame)(void);
  void *(*PyFrame_GetBack)(void *), *(*PyFrame_GetCode)(void *), *(*PyObject_GetAttrString)(void *, const char *);
  int (*PyFrame_GetLineNumber)(void *);
  const char *(*PyUnicode_AsUTF8)(void *);
  void (*PyErr_Fetch)(void **, void **, void **), (*PyErr_Restore)(void *, void *, void *);
  bool is_present;
} python;

#define FIND(name) (*(void **)&python.name = dlsym(RTLD_DEFAULT, #name))

void enable_host_stacks(void) {
  // A forked child has a new server.
  for (size_t i = 0; i < SENT_COUNT; i++) sent[i] = 0;
  python.is_present = FIND(Py_IsInitialized) && FIND(PyGILState_Check) && FIND(PyGILState_Ensure) &&
                      FIND(PyGILState_Release) && FIND(Py_IncRef) && FIND(Py_DecRef) &&
                      FIND(PyGILState_GetThisThreadState) && FIND(PyEval_GetFrame) && FIND(PyFrame_GetBack) &&
                      FIND(PyFrame_GetCode) && FIND(PyObject_GetAttrString) && FIND(PyFrame_GetLineNumber) &&
                      FIND(PyUnicode_AsUTF8) && FIND(PyErr_Fetch) && FIND(PyErr_Restore);
  is_enabled = true;
}

// Taking the GIL could deadlock with a lock that the caller holds. The bindings are known to hold none.
static bool is_called_by_binding(void) {
  void *frames[CALLER_DEPTH];
  for (int count = backtrace(frames, CALLER_DEPTH), i = 0; i < count; i++) {
    const char *path = os_module_of(frames[i]).path;
    if (path && (strstr(path, "pyopencl/") || strstr(path, "libffi"))) return true;
  }
  return false;
}

static bool is_in_python(void) {
  if (!python.is_present || !python.Py_IsInitialized() || !python.PyGILState_GetThisThreadState()) return false;
  return python.PyGILState_Check() || is_called_by_binding();
}

// The code objects are borrowed: their frames are all still running.
static void walk_python_frames(Stack *stack) {
  void *frame = python.PyEval_GetFrame();
  python.Py_IncRef(frame);
  while (frame && stack->count < MAX_FRAMES) {
    stack->code[stack->count] = python.PyFrame_GetCode(frame);
    python.Py_DecRef(stack->code[stack->count]);
    stack->lines[stack->count++] = python.PyFrame_GetLineNumber(frame);
    void *caller = python.PyFrame_GetBack(frame);
    python.Py_DecRef(frame);
    frame = caller;
  }
  python.Py_DecRef(frame);
}

static void put_attribute(Call *call, void *object, const char *name) {
  void *value = python.PyObject_GetAttrString(object, name);
  put_string(call, value ? python.PyUnicode_AsUTF8(value) : NULL);
  python.Py_DecRef(value);
}

static void put_python_frame(Call *call, void *code, int line) {
  // The reference is never dropped, so that no other code object gets this address, and with it the same hash.
  python.Py_IncRef(code);
  put_attribute(call, code, "co_filename");
  put_attribute(call, code, "co_name");
  put_word(call, line < 0 ? 0 : line);
}

static void put_native_frame(Call *call, void *return_address) {
  OsModule module = os_module_of(return_address);
  char program[PATH_MAX] = "";
  bool is_program = module.path && !*module.path && os_program_path(program, sizeof program - 1);
  put_string(call, is_program ? program : module.path);
  // One byte back is within the call instruction.
  put_word(call, (uintptr_t)return_address - module.base - 1);
}

static uint64_t send_if_new(const Stack *stack) {
  uint64_t hash = 1;
  for (int i = 0; i < stack->count; i++) {
    hash = (hash ^ hash >> 29 ^ (uintptr_t)stack->code[i] ^ (uint64_t)stack->lines[i] << 44) * 0x9e3779b97f4a7c15;
  }
  // The server holds it in a double, and 0 means no stack.
  hash = hash >> 12 | 1ULL << 52;
  if (sent[hash % SENT_COUNT] == hash) return hash;

  Call call;
  begin_call(&call, OPCODE_DEFINE_STACK, CALL_SYNCHRONOUS);
  put_word(&call, hash);
  put_word(&call, getpid());
  put_word(&call, stack->is_python);
  put_word(&call, stack->count);
  for (int i = 0; i < stack->count; i++) {
    if (stack->is_python) put_python_frame(&call, stack->code[i], stack->lines[i]);
    else put_native_frame(&call, stack->code[i]);
  }
  if (finish_call(&call) == CL_SUCCESS) sent[hash % SENT_COUNT] = hash;
  return hash;
}

static uint64_t take_stack(void) {
  Stack stack = {.is_python = is_in_python()};
  if (!stack.is_python) {
    stack.count = backtrace(stack.code, MAX_FRAMES);
    return send_if_new(&stack);
  }
  int gil = python.PyGILState_Ensure();
  // A destructor may call OpenCL while an exception is on its way.
  void *type, *value, *traceback;
  python.PyErr_Fetch(&type, &value, &traceback);
  walk_python_frames(&stack);
  uint64_t hash = send_if_new(&stack);
  python.PyErr_Restore(type, value, traceback);
  python.PyGILState_Release(gil);
  return hash;
}

// Needs the lock, and releases it meanwhile.
void attach_host_stack(Connection *connection, Call *call) {
  if (!is_enabled || call->header.opcode >= OPCODE_DONE) return;
  pthread_mutex_unlock(&connection->lock);
  call->header.stack = take_stack();
  pthread_mutex_lock(&connection->lock);
}
