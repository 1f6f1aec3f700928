// Package eof keeps a failure from passing for the end of a file.
package eof

import (
	"errors"
	"io"
)

// Unexpected returns err, unless that is or wraps [io.EOF], as a dropped connection's may.
// Then the result matches [io.ErrUnexpectedEOF] in its place, and all else that err does.
func Unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return unexpected{err}
	}
	return err
}

// An unexpected can have no Unwrap, which would lead to io.EOF.
type unexpected struct{ error }

func (e unexpected) Is(target error) bool {
	return target == io.ErrUnexpectedEOF || target != io.EOF && errors.Is(e.error, target)
}

func (e unexpected) As(target any) bool { return errors.As(e.error, target) }
