package report

import (
	"fmt"
	"io"
	"strings"
)

// Formats are the names that [Report.Write] takes.
var Formats = []string{"table", "json", "csv", "benchstat"}

// Write writes the report in one of the [Formats].
func (r *Report) Write(w io.Writer, format string) error {
	switch format {
	case "table":
		return r.writeTable(w)
	case "json":
		return r.writeJSON(w)
	case "csv":
		return r.writeCSV(w)
	case "benchstat":
		return r.writeBenchstat(w)
	}
	return fmt.Errorf("unknown output format %q: use one of %s", format, strings.Join(Formats, ", "))
}
