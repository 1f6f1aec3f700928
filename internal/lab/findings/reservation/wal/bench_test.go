package wal

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// reportRatios times every reservation in the same rounds, and reports the
// lock-free forms' times over the spinlock's.
func reportRatios(b *testing.B, run func(*Log) func(n int) (int, error)) {
	var contestants []measure.Contestant
	for r, name := range reservationNames {
		l, err := New(Discard{}, Config{Reservation: Reservation(r)})
		require.NoError(b, err)
		contestants = append(contestants, measure.Contestant{Name: name, Run: run(l)})
	}
	t, err := measure.Interleave(b.Context(), measure.Options{Rounds: 31}, contestants...)
	require.NoError(b, err)
	b.ReportMetric(t[Spinlock].Median, "ns/op")
	for _, r := range []Reservation{LockFree, LockFreeWide} {
		b.ReportMetric(measure.Compare(t[r], t[Spinlock]).Median, reservationNames[r]+"/spinlock")
	}
}

func BenchmarkAppend(b *testing.B) {
	for _, goroutines := range []int{1, 2, 8} {
		for _, size := range []int{0, 64, 1024} {
			b.Run(fmt.Sprintf("goroutines=%d/payload=%d", goroutines, size), func(b *testing.B) {
				payload := make([]byte, size)
				reportRatios(b, func(l *Log) func(int) (int, error) {
					return measure.Parallel(goroutines, func(_, n int) (err error) {
						a := l.NewAppender()
						for i := 0; i < n && err == nil; i++ {
							_, err = a.Append(payload)
						}
						return err
					})
				})
			})
		}
	}
}

// BenchmarkReserve times the reservation alone, with one appender.
func BenchmarkReserve(b *testing.B) {
	reportRatios(b, func(l *Log) func(int) (int, error) {
		return func(n int) (int, error) {
			for range n {
				l.space.reserve(80)
			}
			return n, nil
		}
	})
}
