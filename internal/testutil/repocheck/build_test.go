package repocheck

import (
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/matrix"
)

func TestEachTagPicksItsOwnFile(t *testing.T) {
	for _, s := range matrix.Strategies[uint64]() {
		files := goLines(t, "list", "-tags", "bufmap_"+s.Name, "-f", "{{.GoFiles}}", ".")[0]
		assert.Equal(t, []string{"tag_" + s.Name}, regexp.MustCompile(`tag_\w+`).FindAllString(files, -1),
			"a strategy needs a tag file, and its tag on the first line of tag_optimistic.go")
	}
}

func TestTwoTagsDoNotCompile(t *testing.T) {
	for _, tags := range []string{"bufmap_linear,bufmap_banked", "bufmap_optimistic,bufmap_chained"} {
		out, err := tryGo("build", "-tags", tags, ".")
		require.Error(t, err)
		assert.Contains(t, out, "use_only_one_bufmap_build_tag")
	}
}

// partitioned would not mind being shared, and the default reads through atomics.
func TestTheRaceDetectorReportsASharedMap(t *testing.T) {
	if out, err := tryGo("list", "-race", "runtime/race"); err != nil || goLines(t, "env", "CGO_ENABLED")[0] != "1" || testing.Short() {
		t.Skip("this needs the race detector, and some time: ", out)
	}
	for _, strategy := range []string{"partitioned", "optimistic"} {
		out, err := tryGo("run", "-race", "-tags", "bufmap_"+strategy, user)
		require.Error(t, err)
		assert.Contains(t, out, "DATA RACE")
		assert.NotContains(t, out, "SharedMap")
	}
}

// A helper that stops inlining can double the time of a lookup, and may do so
// only in a user's package; see package key. So this compiles one, and lists the
// calls that are left.
func TestHotPathsInline(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("atomic operations are calls here")
	}
	const locks = " lockSlow unlockSlow"
	for strategy, functions := range map[string]map[string]string{
		"optimistic": {
			"main.read":                         "Lookup",
			"main.write":                        "Insert Delete",
			"optimistic.(*core).Lookup":         "search lookupIndirect",
			"optimistic.(*core).lookupTogether": "split find",
			"optimistic.(*core).appendRange":    "rehash",
			"optimistic.(*Unshared).Insert":     "split insertAlone",
			"optimistic.(*Unshared).Delete":     "split deleteAlone",
			"optimistic.(*Map).Insert":          "insertAtHome insert",
			"optimistic.(*Map).Delete":          "deleteAtHome delete",
			"optimistic.(*table).find":          "",
			"optimistic.(*table).add":           "updatePath Publish",
		},
		"direct": {
			"main.read":                "Lookup",
			"main.write":               "Insert Delete",
			"direct.(*Map).Lookup":     "search Lookup",
			"direct.(*Map).lookupEach": "Lookup",
			"direct.(*Map).Insert":     "pin finishInsert doubled withMoreFiles grow replace Insert" + locks,
			"direct.(*Map).Delete":     "inFile finishDelete unpin len shrink replace Delete" + locks,
			"direct.(*table).touch":    "",
			"direct.(*table).inFile":   "find",
			"direct.(*table).find":     "Lookup",
			"direct.(*directory).find": "later",
		},
	} {
		calls := callsIn(t, "bufmap_"+strategy, user)
		for function, allowed := range functions {
			assert.Contains(t, calls, function)
			assert.Subset(t, strings.Fields(allowed), calls[function], function)
		}
	}
}

// The same for a pool's hits, whose steps are in another package than the pool.
func TestThePoolsHitsInline(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("atomic operations are calls here")
	}
	calls := callsIn(t, "", "./internal/testutil/repocheck/testdata/pooluser")
	for function, allowed := range map[string]string{
		"bufpool.(*Pool).Get":     "enter record Lookup watchedGet takeHits try FinishUnpin Unpin fetch",
		"bufpool.(*Pool).view":    "enter record Lookup keepHazard viewPinned func1",
		"bufpool.(*Pool).TryView": "Lookup keepHazard tryViewPinned func1",
		"bufpool.(*scan).viewHit": "keepHazard func1",
		"bufpool.(*Page).Release": "FinishUnpin",
		"bufpool.(*Page).RLock":   "rlockSlow",
		"bufpool.(*Page).RUnlock": "runlockSlow",
	} {
		assert.Contains(t, calls, function)
		assert.Subset(t, strings.Fields(allowed), calls[function], function)
	}
}

// callsIn compiles a user's program, and returns what each of its functions calls by name.
func callsIn(t *testing.T, tag, program string) map[string][]string {
	typeArguments := regexp.MustCompile(`\[.*\]|[^\s(\[]*/`)
	calls, function := make(map[string][]string), ""
	for _, line := range goLines(t, "build", "-tags", tag, "-gcflags=-S", "-o", os.DevNull, program) {
		if name, _, ok := strings.Cut(line, " STEXT"); ok {
			function = typeArguments.ReplaceAllString(name, "")
			if strings.Contains(name, "[") && !strings.Contains(name, "go.shape") {
				function = "" // a wrapper that supplies the dictionary
			}
			if calls[function] == nil {
				calls[function] = []string{}
			}
		} else if _, callee, ok := strings.Cut(line, "\tCALL\t"); ok && !strings.HasPrefix(callee, "runtime.") && strings.HasSuffix(callee, "(SB)") {
			callee = strings.TrimSuffix(callee, "(SB)")
			calls[function] = append(calls[function], callee[strings.LastIndex(callee, ".")+1:])
		}
	}
	return calls
}
