package team

import "golang.org/x/sys/unix"

// yieldThread lets another thread that is waiting for this core run. It cannot fail.
func yieldThread() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
