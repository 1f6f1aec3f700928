package wal

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func simulated(t *testing.T, c Config) Effort {
	t.Helper()
	e, err := Simulate(c, 64, 1)
	require.NoError(t, err)
	return e
}

func TestSimulationOfOneAppender(t *testing.T) {
	const n = simulatedReservations
	assert.Equal(t, Effort{Reservations: n, Writes: 4 * n, HottestLineWrites: 4 * n}, simulated(t, Config{Locks: 1}),
		"the lock twice, and two positions")

	e := simulated(t, Config{Reservation: LockFree, Locks: 1, Links: 64})
	assert.InDelta(t, 2*n, e.Probes, n/4)
	e.Probes = 0
	assert.Equal(t, Effort{Reservations: n, Writes: 3 * n, HottestLineWrites: n}, e, "an add, a put and a take")
}

func TestSimulationOfManyAppenders(t *testing.T) {
	retries := func(c Config) float64 {
		e := simulated(t, c)
		return float64(e.Retries) / float64(e.Reservations)
	}
	assert.Greater(t, retries(Config{Locks: 64}), 6*retries(Config{Locks: 8}))
	roomy := Config{Reservation: LockFree, Locks: 64}
	assert.Less(t, retries(roomy), 1.0)
	assert.Greater(t, retries(Config{Reservation: LockFree, Locks: 64, Links: minLinks}), 10.0, "a full table drains")
	first := simulated(t, roomy)
	assert.Equal(t, first, simulated(t, roomy), "it is repeatable")
}

func TestSimulationRefusals(t *testing.T) {
	_, err := Simulate(Config{Locks: -1}, 0, 1)
	require.ErrorContains(t, err, "Locks is -1")
	_, err = Simulate(Config{}, -1, 1)
	require.ErrorContains(t, err, "length is -1; it must be from 0 to 16777216")
}
