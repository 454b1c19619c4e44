// race.py --avx2 preloads this into Python, so that every library there sees a CPU with neither AVX-512 nor VNNI.
// Only the C library has looked before then, so its memcpy and the like keep their AVX-512.

#include "../narrowcpu.h"
#include <err.h>

__attribute__((constructor)) static void start(void) {
	if (trapCPUID() != 0)
		err(1, "cannot trap CPUID (cpuid_fault)");
}
