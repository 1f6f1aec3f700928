//go:build !linux

package main

import "errors"

func denyHugePages() error { return errors.ErrUnsupported }
