// Command bufmap compares tables that map pages to buffers, on your own traces
// and your own machine. Run "bufmap --help" for its commands.
package main

import "github.com/bufmap/bufmap/lab"

func main() { lab.Main() }
