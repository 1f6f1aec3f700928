package bufmap

// Config configures a table. Zero fields mean defaults, and a strategy ignores
// the fields that it does not have.
type Config[K comparable] struct {
	// Capacity is the number of entries, at most 1<<30. It is a hint to a table
	// that grows, and the size of one that does not (1,024). One that the process
	// plainly has no memory for is an error.
	Capacity int
	// BankSize is the number of entries in a bank of banked (16).
	BankSize int
	// Partitions is the number of locks of partitioned (128), and of a shared
	// banked table (one for each bank).
	Partitions int
	// FillFactor is the load at which robinhood and relnode double (0.9).
	FillFactor float64
	// Hash replaces the default hash. relnode and swiss keep their own.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}
