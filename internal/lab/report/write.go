package report

import (
	"fmt"
	"io"
	"strings"
)

// Formats are the names that [Report.Write] takes.
var Formats = []string{"table", "json", "csv", "benchstat"}

// MinWidth is the fewest columns that a table can keep within.
const MinWidth = 40

// Write writes the report in one of the [Formats]. A table keeps within so many
// columns, which must be at least [MinWidth].
func (r *Report) Write(w io.Writer, format string, width int) error {
	switch format {
	case "table":
		return r.writeTable(w, width)
	case "json":
		return r.writeJSON(w)
	case "csv":
		return r.writeCSV(w)
	case "benchstat":
		return r.writeBenchstat(w)
	}
	return fmt.Errorf("unknown output format %q: use one of %s", format, strings.Join(Formats, ", "))
}
