// Package replay runs a trace through a replacement policy. [Count] gives the
// misses. [Record] also gives the lookups, inserts and deletes that result, so
// that timing them times the mapper alone.
//
// The clock and the adaptive policy are package policy's, which bufpool runs. The
// others are here for comparison. The simulated pool has no pins and no background
// writer, and its only dirty pages are those that were created.
//
// A miss is a read that somebody waits for. A page that is created or prefetched
// takes a frame, and is no miss.
package replay
