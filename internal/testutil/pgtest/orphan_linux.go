package pgtest

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a test that panics or times out from leaving a server.
func dieWithParent(server *exec.Cmd) { server.SysProcAttr.Pdeathsig = syscall.SIGQUIT }
