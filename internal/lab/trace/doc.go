// Package trace reads page references from the files that people have:
// strace's output, a pool's recording, pg_waldump text, tables out of psql or a
// spreadsheet, and the formats of the caching literature.
//
// A reference is one use of a page, and a page is a [mapping.Tag]. [Load] keeps
// every reference, for a replay. [Reader.Profile] keeps none, and still gives the
// exact LRU misses of every pool size.
//
// # Stages
//
// Bytes pass through four stages, a little at a time:
//
//  1. The source is opened, decompressed and decoded to UTF-8.
//  2. The first line that matches some format settles the format. Lines above it
//     are a title.
//  3. That format's parser turns lines into pages, but for the rows and files that
//     the options leave out.
//  4. A tally numbers the pages in order of first use and enforces the limits.
//
// # Nothing is dropped silently
//
// A parser passes over only what its format defines as holding no reference.
// Titles and the like are skipped with a warning. Anything else is an error
// that names the file and the line, except among strace's lines, where the traced
// program may print what it likes. A trace that is well formed and could still
// mislead, such as WAL, which has no reads, gets a caveat.
package trace
