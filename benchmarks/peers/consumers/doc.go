// Package consumers has only tests. They run archive/zip, parquet-go and SQLite on
// files behind a slow HTTP server, with filecache and without, and log the requests
// and the time that each took:
//
//	go test -C benchmarks/peers -v ./consumers -delay 5ms
//
// One more reads two columns of a Parquet file with hints and without, in simulated time.
package consumers
