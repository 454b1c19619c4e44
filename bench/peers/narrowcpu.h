// Hides AVX-512 and VNNI from libraries that have no option for it, by having Linux trap the CPUID instruction.

#define _GNU_SOURCE
#include <cpuid.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static struct sigaction previous;

static int allowCPUID(int allowed) { return syscall(SYS_arch_prctl, 0x1012, allowed); } // ARCH_SET_CPUID

// answer stands in for a CPUID instruction that has trapped, and gives any other fault to Go.
static void answer(int signal, siginfo_t *info, void *context) {
	greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
	if (info->si_code != SI_KERNEL || *(unsigned short *)r[REG_RIP] != 0xa20f) {
		previous.sa_sigaction(signal, info, context);
		return;
	}
	unsigned leaf = r[REG_RAX], part = r[REG_RCX], a, b, c, d;
	allowCPUID(1);
	__cpuid_count(leaf, part, a, b, c, d);
	allowCPUID(0);
	if (leaf == 7 && part == 0) {
		b &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512IFMA | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
		c &= ~(bit_AVX512VBMI | bit_AVX512VBMI2 | bit_AVX512VNNI);
		d &= ~(1u << 22 | 1u << 23 | 1u << 24 | 1u << 25); // AMX and AVX512-FP16
	} else if (leaf == 7 && part == 1) {
		a = d = 0; // AVX-VNNI and what came after it
	}
	r[REG_RAX] = a, r[REG_RBX] = b, r[REG_RCX] = c, r[REG_RDX] = d, r[REG_RIP] += 2;
}

// trapCPUID affects the calling thread and those that it starts. It returns 0 if it succeeds.
static int trapCPUID(void) {
	struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO | SA_ONSTACK};
	sigaction(SIGSEGV, &action, &previous);
	return allowCPUID(0);
}

static void freeCPUID(void) {
	allowCPUID(1);
	sigaction(SIGSEGV, &previous, 0);
}
