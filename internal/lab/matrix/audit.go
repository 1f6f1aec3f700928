package matrix

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/mapping"
)

// Audit returns an empty table whose every answer is compared with a model's. The
// timed loop can afford to check only the slot, and must excuse any miss in a table
// that refuses keys. A wrong answer is a panic, which [Recover] makes an error.
func Audit[K comparable](m mapping.Mapper[K]) mapping.Mapper[K] {
	return &audited[K]{Mapper: m, model: make(builtin[K]), held: make(map[mapping.Slot]int)}
}

type audited[K comparable] struct {
	mapping.Mapper[K]
	model builtin[K]
	// held counts the entries of each slot. A trace's goroutines drift apart, so one
	// may give a slot to a key before another has taken it from the last.
	held map[mapping.Slot]int
	// asked is the key of the last AppendConflicts, if no insert has come since, and
	// inTheWay is its answer until one of those entries is deleted.
	asked    *K
	inTheWay []mapping.Slot
}

type wrongAnswer string

func wrong(format string, args ...any) { panic(wrongAnswer(fmt.Sprintf(format, args...))) }

// agree compares the two results of a call with the model's.
func agree[K, T comparable](method string, key K, slot mapping.Slot, how T, wantSlot mapping.Slot, wantHow T) {
	if slot != wantSlot || how != wantHow {
		wrong("%s(%v) returned %s, %v, where %s, %v is right", method, key, slotName(slot), how, slotName(wantSlot), wantHow)
	}
}

func slotName(slot mapping.Slot) string {
	if slot == mapping.NoSlot {
		return "NoSlot"
	}
	return fmt.Sprint("slot ", slot)
}

func (a *audited[K]) Lookup(key K) (mapping.Slot, bool) {
	slot, ok := a.Mapper.Lookup(key)
	want, found := a.model.Lookup(key)
	agree("Lookup", key, slot, ok, want, found)
	return slot, ok
}

func (a *audited[K]) Insert(key K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	got, outcome := a.Mapper.Insert(key, slot)
	hasRoom := a.asked != nil && *a.asked == key && len(a.inTheWay) == 0
	defer func() { a.asked = nil }()
	if _, mapped := a.model[key]; outcome == mapping.Full && !mapped {
		if hasRoom || len(a.AppendConflicts(nil, key)) == 0 {
			wrong("Insert(%v) returned Full, though by AppendConflicts it has room (rule 3)", key)
		}
		agree("Insert", key, got, outcome, mapping.NoSlot, mapping.Full)
		return got, outcome
	}
	want, wantOutcome := a.model.Insert(key, slot)
	agree("Insert", key, got, outcome, want, wantOutcome)
	if outcome == mapping.Inserted {
		a.held[got]++
	}
	return got, outcome
}

func (a *audited[K]) Delete(key K) (mapping.Slot, bool) {
	slot, ok := a.Mapper.Delete(key)
	want, found := a.model.Delete(key)
	agree("Delete", key, slot, ok, want, found)
	if ok {
		a.held[slot]--
	}
	if slices.Contains(a.inTheWay, slot) {
		a.inTheWay = a.inTheWay[:0]
	}
	return slot, ok
}

func (a *audited[K]) AppendConflicts(dst []mapping.Slot, key K) []mapping.Slot {
	a.asked, a.inTheWay = &key, a.Mapper.AppendConflicts(a.inTheWay[:0], key)
	for _, slot := range a.inTheWay {
		if a.held[slot] == 0 {
			wrong("AppendConflicts(%v) named %s, which no entry has (rule 3)", key, slotName(slot))
		}
	}
	return append(dst, a.inTheWay...)
}

func (a *audited[K]) Len() int {
	if n := a.Mapper.Len(); n != len(a.model) {
		wrong("Len returned %d, where %d is right", n, len(a.model))
	}
	return len(a.model)
}

// Recover turns a table's panic into an error that says where it happened. It must
// be deferred.
func Recover(err *error) {
	switch value := recover().(type) {
	case nil:
	case wrongAnswer:
		*err = fmt.Errorf("wrong result: %s", value)
	default:
		*err = fmt.Errorf("panic: %v, in %s", value, panicSite())
	}
}

// Guard runs f on a goroutine of its own, so that a table's call of [runtime.Goexit]
// is an error, as its panic is.
func Guard(f func() error) (err error) {
	returned, done := false, make(chan struct{})
	go func() {
		defer func() {
			if !returned && err == nil {
				err = fmt.Errorf("a table called runtime.Goexit, in %s", panicSite())
			}
			close(done)
		}()
		defer Recover(&err)
		err, returned = f(), true
	}()
	<-done
	return err
}

// panicSite returns the innermost caller of a deferred function that is not the runtime.
func panicSite() string {
	const ownFrames = 3 // Callers, panicSite and that function
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers)])
	for {
		f, more := frames.Next()
		if !more || !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(f.Function, "internal/runtime/") {
			return fmt.Sprintf("%s at %s:%d", f.Function, f.File, f.Line)
		}
	}
}
