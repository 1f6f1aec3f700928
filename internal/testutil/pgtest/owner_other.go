//go:build !unix

package pgtest

import (
	"fmt"
	"os/exec"
)

type owner struct{}

func findOwner() (owner, error) {
	return owner{}, fmt.Errorf("%w; a scratch cluster needs a Unix system", ErrNotFound)
}

func (owner) give(string) error { return nil }

func (owner) runAs(*exec.Cmd) {}
