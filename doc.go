// Package bufmap finds which buffer holds a page.
//
// [New] returns a table for one goroutine at a time, and [NewShared] one for
// many. Both keep the contract of package mapping, which also has the keys.
//
// A build tag picks the strategy behind them, with no interface call between
// and no change to the program:
//
//	go build -tags bufmap_robinhood
//
// The tags are bufmap_ followed by optimistic (the default) or the name of
// another package under mapping, such as direct, where the strategy is
// described. Two tags together do not compile.
//
// The banked and linear strategies have a fixed size, and can answer Insert with
// [mapping.Full]. A program that handles Full runs under every tag.
//
// On Linux a large table asks for transparent huge pages, so even a few entries
// can make all of it resident. GODEBUG=disablethp=1 switches that off.
package bufmap
