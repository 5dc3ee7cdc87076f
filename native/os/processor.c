#include "os.h"

#include <stdlib.h>
#include <ucontext.h>

#if defined(__x86_64__)

enum { DEFAULT_MXCSR = 0x1f80, RED_ZONE_BYTES = 128 };

#define HAS __builtin_cpu_supports

OsInstructionSet os_instruction_set(void) {
  __builtin_cpu_init();
  if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))) return OS_NO_INSTRUCTION_SET;
  bool has_avx512 = HAS("avx512f") && HAS("avx512vl") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512cd");
  return has_avx512 ? OS_AVX512 : OS_AVX2;
}

// Instruction fetches see every store that loads do.
void os_refetch_instructions(void) {}

void os_pause(void) { __builtin_ia32_pause(); }

uint64_t os_use_default_floating_point(void) {
  uint32_t saved = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
  return saved;
}

void os_restore_floating_point(uint64_t saved) { __builtin_ia32_ldmxcsr((uint32_t)saved); }

uintptr_t os_interrupted_address(const void *context) {
  return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

void os_resume_in(void *context, void (*function)(void)) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  // Aligned as it is just after a call.
  registers[REG_RSP] = ((registers[REG_RSP] - RED_ZONE_BYTES) & -16) - 8;
  registers[REG_RIP] = (greg_t)function;
}

#elif defined(__aarch64__)

// The ABI requires it: every C function may use its registers.
OsInstructionSet os_instruction_set(void) { return OS_NEON; }

void os_refetch_instructions(void) { __asm__ volatile("isb" : : : "memory"); }

void os_pause(void) { __asm__ volatile("yield"); }

uint64_t os_use_default_floating_point(void) {
  uint64_t control, status;
  __asm__ volatile("mrs %0, fpcr\n mrs %1, fpsr\n msr fpcr, xzr" : "=r"(control), "=r"(status));
  return control << 32 | (uint32_t)status;
}

void os_restore_floating_point(uint64_t saved) {
  __asm__ volatile("msr fpcr, %0\n msr fpsr, %1" : : "r"(saved >> 32), "r"(saved & UINT32_MAX));
}

uintptr_t os_interrupted_address(const void *context) { return ((const ucontext_t *)context)->uc_mcontext.pc; }

void os_resume_in(void *context, void (*function)(void)) {
  ((ucontext_t *)context)->uc_mcontext.pc = (uintptr_t)function;
}

#else

// Other processors run kernels as WebAssembly, so the pool only copies, and never enters generated code.
OsInstructionSet os_instruction_set(void) { return OS_NO_INSTRUCTION_SET; }
void os_refetch_instructions(void) { abort(); }
void os_pause(void) {}
uint64_t os_use_default_floating_point(void) { abort(); }
void os_restore_floating_point(uint64_t saved) { (void)saved, abort(); }
uintptr_t os_interrupted_address(const void *context) { (void)context, abort(); }
void os_resume_in(void *context, void (*function)(void)) { (void)context, (void)function, abort(); }

#endif
