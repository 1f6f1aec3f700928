package conformance_test

import (
	"testing"

	"github.com/bufmap/bufmap/conformance"
	"github.com/bufmap/bufmap/mapping"
)

func TestAcceptsTheExample(t *testing.T) {
	conformance.Run(t, conformance.Config[mapping.Tag]{New: newBuiltin})
}
