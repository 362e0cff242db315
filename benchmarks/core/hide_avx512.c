// Preloaded into the benchmark, this hides all that came after AVX2, since LiteRT has no switch for
// that. With -DKEEP_VNNI=1, AVX-VNNI stays. Linux turns CPUID into a signal, which a handler
// answers.
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer(int number, siginfo_t* info, void* context) {
  (void)info;
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  const unsigned char* code = (const unsigned char*)registers[REG_RIP];
  if (code[0] != 0x0f || code[1] != 0xa2) {  // A real fault.
    signal(number, SIG_DFL);
    return;
  }
  const unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX];
  unsigned a, b, c, d;
  allow_cpuid(1);
  __cpuid_count(leaf, subleaf, a, b, c, d);
  allow_cpuid(0);
  // This leaf lists AVX2 and all that came later, such as AVX-512, VNNI, GFNI and AMX.
  if (leaf == 7) {
    a &= subleaf == 0 ? ~0u : subleaf == 1 && KEEP_VNNI ? bit_AVXVNNI : 0;
    b &= subleaf == 0 ? bit_AVX2 | bit_BMI | bit_BMI2 : 0;
    c = d = 0;
  }
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void hide(void) {
  const struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
  if (sigaction(SIGSEGV, &action, NULL) == 0 && allow_cpuid(0) == 0) return;
  perror("this CPU or kernel cannot hide AVX-512");
  exit(1);
}
