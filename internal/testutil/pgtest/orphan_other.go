//go:build !linux

package pgtest

import "os/exec"

// dieWithParent does nothing: only Linux signals a child when its parent ends.
func dieWithParent(*exec.Cmd) {}
