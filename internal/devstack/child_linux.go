package devstack

import "syscall"

// childAttributes keeps Ctrl-C from the child, and ends it when this process dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
