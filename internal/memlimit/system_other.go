//go:build !linux && !darwin && !windows

package memlimit

func systemCeilings() []ceiling { return nil }
