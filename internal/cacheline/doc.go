// Package cacheline asks the processor for memory ahead of its use.
//
// That takes assembly. A plain load would serve only for memory that is sure to be
// mapped, and that nobody is writing; a prefetch instruction takes any address.
package cacheline
