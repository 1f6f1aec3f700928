package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
	"github.com/bufmap/bufmap/mapping/chained"
)

type (
	tag   = mapping.Tag
	table = mapping.Mapper[tag]
)

const (
	smallSweep  = "sweep --rounds 1 --entries 256 "
	smallReplay = "replay --rounds 1 --frames 128 --first 3000 "
)

// inBanks is banked under another name, so it must count as banked does.
func inBanks[K comparable](s Setup[K]) (mapping.Mapper[K], error) {
	return banked.New(banked.Config[K]{Capacity: s.Capacity, BankSize: int(s.Params["ways"]), Hash: s.Hash, Seed: 1})
}

// growing hides its statistics.
func growing(s Setup[tag]) (table, error) {
	m, err := chained.New(chained.Config[tag]{Capacity: s.Capacity, Hash: s.Hash})
	return struct{ table }{m}, err
}

var own = []Strategy{
	{Name: "banks", Params: map[string]float64{"ways": 16}, Page: inBanks[tag], Relation: inBanks[mapping.RelFileBackend], Uint64: inBanks[uint64]},
	{Name: "chains", Params: map[string]float64{"fill": 0.5, "slack": 0}, Page: growing},
}

func callWith(t *testing.T, line string, own ...Strategy) outcome {
	return Command{Strategies: own}.call(t, line)
}

func (c Command) call(t *testing.T, line string) outcome {
	var stdout, stderr strings.Builder
	status := c.run(t.Context(), strings.Fields(line), strings.NewReader(""), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func decodeWith(t *testing.T, line string, own ...Strategy) result {
	t.Helper()
	return Command{Strategies: own}.decode(t, line)
}

func (c Command) decode(t *testing.T, line string) (r result) {
	t.Helper()
	o := c.call(t, line+" -o json")
	require.Equal(t, exitOK, o.status, o.stderr)
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &r))
	return r
}

func TestAnOutsideStrategyIsCrossedWithItsOwnSettings(t *testing.T) {
	for _, command := range []string{smallSweep, smallReplay} {
		var got []string
		for _, row := range decodeWith(t, command+"--strategy banks,chains,chained --param fill=0,-1 --param slack=2 --param slack=3,2", own...).Rows {
			got = append(got, fmt.Sprint(row.Strategy, " ", row.Params))
			assert.Greater(t, row.Bytes, 20.0, row.Strategy)
			assert.Equal(t, row.Strategy == "banks", row.Conflicts != nil, row.Strategy)
		}
		assert.ElementsMatch(t, []string{"chained map[]", "banks map[ways:16]",
			"chains map[fill:0 slack:2]", "chains map[fill:0 slack:3]", "chains map[fill:-1 slack:2]", "chains map[fill:-1 slack:3]"}, got)
	}
}

func TestAConstructorGetsWhatTheFlagsAsk(t *testing.T) {
	var got []Setup[tag]
	spy := Strategy{Name: "spy", Params: map[string]float64{"a": 1, "b": 2}, Page: func(s Setup[tag]) (table, error) {
		got = append(got, s)
		return growing(s)
	}}
	decodeWith(t, smallSweep+"--strategy spy --param b=7 --seed 5 --hash default,pg", spy)
	require.Len(t, got, 2)
	assert.Equal(t, Setup[tag]{Capacity: 256, Params: map[string]float64{"a": 1, "b": 7}, Seed: 5}, got[0])
	assert.Equal(t, hashfn.PG(tag{Block: 1}), got[1].Hash(tag{Block: 1}))

	got = nil
	decodeWith(t, smallSweep+"--strategy spy --workload grow", spy)
	assert.Equal(t, 1, got[len(got)-1].Capacity)
}

func TestAnOutsideTableThatRefusesCountsAsOursDoes(t *testing.T) {
	const onTrace = "sweep --rounds 1 --frames 128 --first 3000 " + traces + "pgbench-pg18.waldump.gz "
	for _, line := range []string{
		smallSweep, smallSweep + "--key uint64 --headroom 1.25", smallSweep + "--workload grow", smallSweep + "--workload mixed --goroutines 2",
		onTrace, onTrace + "--key relation --policy clock", onTrace + "--headroom 1.25",
	} {
		rows := decodeWith(t, line+" --strategy banks,banked --bank-size 4 --param ways=4", own...).Rows
		require.Len(t, rows, 2, line)
		assert.Equal(t, rows[0].Misses, rows[1].Misses, line)
		assert.Equal(t, rows[0].Headroom, rows[1].Headroom, line)
		if rows[0].Goroutines <= 1 { // Otherwise only ours has a lock for each bank.
			assert.Equal(t, rows[0].Bytes, rows[1].Bytes, line)
		}
	}
}

func TestAnOutsideStrategyIsInEveryFormat(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	for line, formats := range map[string][]string{
		"list": untimedFormats,
		smallSweep + "--strategy banks,chained --param ways=2,8":  report.Formats,
		smallReplay + "--strategy banks,chained --param ways=2,8": report.Formats,
	} {
		for _, format := range formats {
			o := callWith(t, line+" --html "+page+" -o "+format, own...)
			require.Equal(t, exitOK, o.status, o.stderr)
			html, err := os.ReadFile(page)
			require.NoError(t, err)
			for _, text := range []string{o.stdout, string(html)} {
				assert.Regexp(t, `\bbanks\b`, text, "%s -o %s", line, format)
				assert.Regexp(t, `\bways\b`, text, "%s -o %s", line, format)
			}
			assert.Equal(t, line != "list", strings.Contains(string(html), "Time against ways"), line)
		}
	}
	assert.Contains(t, callWith(t, "list", own...).stdout, "a setting of banks (default 16)")
	assert.Contains(t, callWith(t, "__complete sweep --param w", own...).stdout, "ways=")
}

func TestByDefaultAllRaceThatTakeTheKey(t *testing.T) {
	r := decodeWith(t, smallReplay+"--key relation", own...)
	var raced []string
	for _, row := range r.Rows {
		raced = append(raced, row.Strategy)
	}
	assert.Subset(t, raced, []string{"optimistic", "banks"})
	assert.NotContains(t, raced, "chains")
	assert.Contains(t, r.Notes, "chains is left out, since it has no constructor for --key relation; it takes page.")
}

func TestAWrongCallOfAnOutsideStrategy(t *testing.T) {
	for line, want := range map[string]string{
		"sweep --param wayz=2":                    `unknown setting "wayz": did you mean "ways"? Choose from fill, slack, ways`,
		"replay --param depth=2":                  `unknown setting "depth": choose from fill, slack, ways`,
		"sweep --param ways":                      "it takes a name and numbers, as in ways=1,2",
		"sweep --param ways=2,x":                  "it takes a name and numbers",
		"sweep --param ways=NaN":                  "it takes a name and numbers",
		"sweep --param ways=2,slack=1":            "once for each name",
		"sweep --param=":                          "unknown setting",
		"sweep --strategy chains --param ways=2":  "--param ways applies to none of the strategies chosen with --key page; it is for banks",
		"sweep --key uint64 --param slack=2":      "--param slack applies to none of the strategies chosen with --key uint64; it is for chains",
		"sweep --strategy chains --key uint64":    "chains has no constructor for --key uint64; it takes page",
		"replay --strategy chains --key relation": "chains has no constructor for --key relation; it takes page",
		"sweep --strategy chains --headroom 2":    "--headroom applies to none",
		"sweep --strategy chains --fill 0.5":      "--fill applies to none",
		"sweep --strategy chans":                  `did you mean "chains"?`,
	} {
		o := callWith(t, line, own...)
		assert.Equal(t, exitWrongCall, o.status, line)
		assert.Contains(t, o.stderr, want, line)
		assert.Empty(t, o.stdout, line)
	}
}

func TestABadStrategyIsRefusedBeforeAnyCommand(t *testing.T) {
	for want, s := range map[string]Strategy{
		`"robinhood": the name is taken by one of bufmap's own`: {Name: "robinhood", Page: growing},
		`"builtin": the name is taken`:                          {Name: "builtin", Page: growing},
		`"banks": the name is taken by an earlier one`:          {Name: "banks", Page: growing},
		`"": its Name must be one word`:                         {Page: growing},
		`"a,b": its Name must be one word`:                      {Name: "a,b", Page: growing},
		`"a": it has no constructor`:                            {Name: "a"},
		`"a": its Params has "x=y"`:                             {Name: "a", Page: growing, Params: map[string]float64{"x=y": 1}},
		`"a": its Params has +Inf for x`:                        {Name: "a", Page: growing, Params: map[string]float64{"x": math.Inf(1)}},
	} {
		o := callWith(t, "list", own[0], s)
		assert.Equal(t, exitFailure, o.status, want)
		assert.Contains(t, o.stderr, "bufmap: lab.Main: strategy "+want)
		assert.Empty(t, o.stdout)
	}
}

// A faulty table is right but for one named fault.
type faulty struct {
	table
	fault   string
	lookups atomic.Int64
}

// late is past the pass that is audited.
const late = 1 << 17

func (f *faulty) Lookup(key tag) (mapping.Slot, bool) {
	slot, ok := f.table.Lookup(key)
	switch n := f.lookups.Add(1); {
	case f.fault == "slot" && ok, f.fault == "late slot" && n > late:
		slot++
	case f.fault == "ok":
		ok = !ok
	case f.fault == "forgets" && n%50 == 0:
		return mapping.NoSlot, false
	case f.fault == "panic", f.fault == "late panic" && n > late:
		_ = []int{}[n]
	case f.fault == "exit", f.fault == "late exit" && n > late:
		runtime.Goexit()
	}
	return slot, ok
}

func (f *faulty) Insert(key tag, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	slot, outcome := f.table.Insert(key, slot)
	if f.fault == "outcome" {
		outcome = mapping.Exists
	}
	return slot, outcome
}

func (f *faulty) Delete(key tag) (mapping.Slot, bool) {
	if f.fault == "keeps" {
		return f.table.Lookup(key)
	}
	return f.table.Delete(key)
}

func (f *faulty) AppendConflicts(dst []mapping.Slot, key tag) []mapping.Slot {
	switch f.fault {
	case "no conflicts":
		return dst
	case "wild conflict":
		return append(dst, 1<<20)
	}
	return f.table.AppendConflicts(dst, key)
}

func (f *faulty) Len() int {
	if f.fault == "len" {
		return 0
	}
	return f.table.Len()
}

func (f *faulty) All() iter.Seq2[tag, mapping.Slot] {
	if f.fault == "all" {
		return func(func(tag, mapping.Slot) bool) {}
	}
	return f.table.All()
}

func withFault(fault string) Strategy {
	return Strategy{Name: "mine", Params: map[string]float64{"ways": 4}, Page: func(s Setup[tag]) (table, error) {
		switch fault {
		case "error":
			return nil, errors.New("no such table")
		case "nil":
			return nil, nil
		case "constructor":
			panic("no room")
		}
		m, err := inBanks(s)
		return &faulty{table: m, fault: fault}, err
	}}
}

func TestAFaultyTableIsNamedWithItsFault(t *testing.T) {
	both := []string{smallSweep, smallReplay}
	const site = `panic: runtime error: index out of range .*, in .*\(\*faulty\)\.Lookup at .*strategy_test\.go:\d+`
	for _, c := range []struct {
		fault, want string
		commands    []string
	}{
		{"slot", `wrong result: Lookup\(.*\) returned slot \d+, true, where slot \d+, true is right`, both},
		{"ok", `wrong result: Lookup\(.*\) returned .*, where .* is right`, both},
		{"forgets", `wrong result: Lookup\(.*\) returned NoSlot, false, where slot \d+, true is right`, both},
		{"outcome", `wrong result: Insert\(.*\) returned slot 0, Exists, where slot 0, Inserted is right`, both},
		{"len", `wrong result: Len returned 0, where \d+ is right`, both},
		{"keeps", `wrong result: .*`, []string{smallSweep + "--workload churn", smallReplay}},
		{"all", `wrong result: Len is \d+ after deleting each key that All yields \(rule 4\)`, both[1:]},
		{"no conflicts", `wrong result: Insert\(.*\) returned Full, though by AppendConflicts it has room \(rule 3\)`, both},
		{"wild conflict", `wrong result: AppendConflicts\(.*\) named slot 1048576, which no entry has \(rule 3\)`, both},
		{"late slot", `wrong result for key .*`, both[:1]},
		{"panic", site, both},
		{"late panic", site, []string{smallSweep, smallSweep + "--goroutines 2"}},
		{"constructor", `panic: no room, in .*`, append(both, smallSweep+"--workload grow")},
		{"error", `no such table`, both},
		{"nil", `its constructor returned neither a table nor an error`, both},
	} {
		for _, command := range c.commands {
			o := callWith(t, command+" --strategy mine", withFault(c.fault))
			assert.Equal(t, exitFailure, o.status, "%s: %s", c.fault, command)
			assert.Regexp(t, `^bufmap: mine \(hash default, ways 4\): `+c.want+`\n$`, o.stderr, "%s: %s", c.fault, command)
			assert.Empty(t, o.stdout)
		}
	}
}

func TestATableThatEndsItsGoroutineIsAnError(t *testing.T) {
	for command, fault := range map[string]string{smallSweep: "exit", smallReplay: "exit", smallSweep + "--goroutines 2": "late exit"} {
		o := callWith(t, command+" --strategy mine", withFault(fault))
		assert.Equal(t, exitFailure, o.status, command)
		assert.Regexp(t, `called runtime\.Goexit, in .*\(\*faulty\)\.Lookup at `, o.stderr, command)
	}
}

func TestRefusalsInFillingATableAreShown(t *testing.T) {
	for _, workload := range []string{"miss", "hot", "churn"} {
		line := smallSweep + "--strategy banked --headroom 1,2 --workload " + workload
		assert.Regexp(t, `(?s) refused.* inserts .*buys fewer (refusals|misses)`, callWith(t, line).stdout, workload)
	}
}

// careless keeps its lock if the table under it panics.
type careless struct {
	table
	sync.Mutex
}

func (*careless) SafeForConcurrentUse() {}

func (c *careless) Lookup(key tag) (mapping.Slot, bool) {
	c.Lock()
	slot, ok := c.table.Lookup(key)
	c.Unlock()
	return slot, ok
}

func TestAPanicUnderALockDoesNotHangTheOtherGoroutines(t *testing.T) {
	o := callWith(t, smallSweep+"--strategy mine --goroutines 2", Strategy{Name: "mine", Page: func(s Setup[tag]) (table, error) {
		m, err := withFault("late panic").Page(s)
		return &careless{table: m}, err
	}})
	assert.Equal(t, exitFailure, o.status)
	assert.Contains(t, o.stderr, "panic: runtime error")
}
