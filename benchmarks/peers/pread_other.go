//go:build !linux

package main

import "errors"

type bareFile struct{}

func openBare(string, bool) (bareFile, error) { return bareFile{}, errors.ErrUnsupported }
func (bareFile) pread([]byte, int64) error    { return errors.ErrUnsupported }
func (bareFile) pwrite([]byte, int64) error   { return errors.ErrUnsupported }
func (bareFile) Close() error                 { return nil }
