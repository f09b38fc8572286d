//go:build !linux

package devstack

import "syscall"

// childAttributes keeps Ctrl-C from the child. Only Linux can also end it when this process dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
