package frames

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// This file checks the pin protocol itself, apart from the code. One frame holds
// page A. Two viewers and a writer want A, an evictor wants the frame for page B,
// one goroutine drops A, and one shrinks the pool so that the frame must go. Each
// step is one atomic operation, and every order of the steps is tried.
// bufpool's schedule_test.go forces the orders that matter on the real pool.

// A world is the shared memory, and where each actor has got to.
type world struct {
	// The frame's state word.
	pins                                  int8
	valid, mapped, claimed, dropped, bias bool

	readLocks   int8
	writeLocked bool
	key         byte // of the frame
	inMapper    byte // the key that leads to the frame, or 0
	hazards     [2]bool
	usable      bool // the frame is within the pool's size

	// What a correct protocol keeps apart.
	content          byte // 0 while it is being changed, and once released
	readers          int8
	changing, thrown bool // thrown: the memory was released

	at    [6]int8
	saw   [6]bool // each actor's one local variable
	fault string
}

// A move is a step of one actor. It returns how many steps to go on by.
type move func(w *world, me int) int

const (
	stay = 0 // The actor must wait.
	next = 1
	quit = 100
)

func when(condition bool, then, otherwise int) int {
	if condition {
		return then
	}
	return otherwise
}

// do makes a move that always goes on to the next.
func do(change func(w *world, me int)) move {
	return func(w *world, me int) int {
		change(w, me)
		return next
	}
}

func (w *world) idle() bool      { return w.pins == 0 && !w.claimed && !w.dropped }
func (w *world) protected() bool { return w.hazards[0] || w.hazards[1] }

func (w *world) require(condition bool, fault string) {
	if !condition && w.fault == "" {
		w.fault = fault
	}
}

func (w *world) beginChange() {
	w.require(w.readers == 0, "a page changed under its reader")
	w.require(!w.changing, "two changed a page at once")
	w.require(!w.thrown, "released memory was used")
	w.changing, w.content = true, 0
}

var (
	lookUpA   move = func(w *world, _ int) int { return when(w.inMapper == 'A', next, quit) }
	unpinMove      = do(func(w *world, _ int) { w.pins-- })
	beginRead      = do(func(w *world, _ int) {
		w.require(w.content == 'A', "a reader got the wrong bytes")
		w.readers++
	})
	endRead = do(func(w *world, _ int) { w.readers-- })
	// pinA is rule 2. If the frame is not A's, the move after it unpins and quits.
	pinA = []move{
		do(func(w *world, me int) { w.pins, w.saw[me] = w.pins+1, w.valid }),
		func(w *world, me int) int { return when(w.saw[me] && w.key == 'A', 2, next) },
		func(w *world, _ int) int { w.pins--; return quit },
	}
)

// An omission is a step that is left out, or made too early.
type omission string

func viewerMoves(without omission) []move {
	publish := do(func(w *world, me int) { w.hazards[me] = true })
	checkLock := do(func(w *world, me int) { w.saw[me] = !w.writeLocked || without == "11: checking the lock" })
	check := do(func(w *world, me int) {
		w.saw[me] = w.saw[me] && (w.valid || without == "11: checking valid") && (w.bias || without == "11: checking the bias")
	})
	if without == "11: publishing first" {
		publish, checkLock, check = checkLock, check, publish
	}
	lock := func(w *world, _ int) int {
		if w.writeLocked {
			return stay
		}
		w.readLocks++
		return next
	}
	bias := do(func(w *world, _ int) { w.bias = true })
	if without == "12: biasing under the lock" {
		lock, bias = bias, lock
	}
	moves := []move{
		lookUpA, publish, checkLock, check,
		func(w *world, me int) int {
			return when(w.saw[me] && (w.key == 'A' || without == "11: checking the key"), next, 4)
		},
		beginRead, endRead,
		func(w *world, me int) int { w.hazards[me] = false; return quit },
		do(func(w *world, me int) { w.hazards[me] = false }),
	}
	moves = append(moves, pinA...)
	return append(moves, lock, bias, beginRead, endRead, do(func(w *world, _ int) { w.readLocks-- }), unpinMove)
}

func writerMoves(without omission) []move {
	return append(append([]move{lookUpA}, pinA...),
		func(w *world, _ int) int {
			if w.readLocks > 0 {
				return stay
			}
			w.writeLocked = true
			return next
		},
		do(func(w *world, me int) { w.saw[me] = w.bias }),
		func(w *world, me int) int {
			return when(w.saw[me] && w.protected() && without != "13: waiting", stay, next)
		},
		do(func(w *world, _ int) { w.bias = false }),
		do(func(w *world, _ int) { w.beginChange() }),
		do(func(w *world, _ int) { w.changing, w.content = false, 'A' }),
		do(func(w *world, _ int) { w.writeLocked = false }),
		unpinMove)
}

// claimMoves are rules 3 and 14. They try again until they have the claim.
func claimMoves(without omission) []move {
	return []move{
		func(w *world, _ int) int {
			if !w.idle() || without == "14: claiming first" && w.bias && w.protected() {
				return stay
			}
			return next
		},
		func(w *world, me int) int {
			if !w.idle() {
				return -1
			}
			w.saw[me], w.claimed, w.valid = w.valid, true, false
			return next
		},
		func(w *world, _ int) int {
			return when(w.bias && w.protected() && without != "14: looking" && without != "14: claiming first", next, 2)
		},
		func(w *world, me int) int { w.claimed, w.valid = false, w.saw[me]; return -3 },
		do(func(w *world, _ int) { w.mapped, w.inMapper = false, 0 }),
	}
}

func evictorMoves(without omission) []move {
	return append(claimMoves(without),
		func(w *world, _ int) int { return when(w.usable || without == "15: checking the size", 2, next) },
		func(w *world, _ int) int { w.claimed = false; return quit },
		do(func(w *world, _ int) { w.key, w.inMapper = 'B', 'B' }),
		do(func(w *world, _ int) { w.claimed, w.bias, w.mapped, w.pins = false, false, true, w.pins+1 }),
		do(func(w *world, _ int) { w.beginChange() }),
		do(func(w *world, _ int) { w.changing, w.content, w.valid = false, 'B', true }),
		// It then views B, which sets the bias. Nobody writes B.
		do(func(w *world, _ int) { w.bias = true }),
		unpinMove)
}

func dropMoves(without omission) []move {
	return []move{
		lookUpA,
		func(w *world, _ int) int {
			if w.claimed || !w.mapped || w.key != 'A' {
				return when(w.claimed, stay, quit)
			}
			w.valid, w.dropped = false, true
			return next
		},
		do(func(w *world, _ int) { w.mapped, w.inMapper = false, 0 }),
		func(w *world, _ int) int {
			if w.pins > 0 {
				return stay
			}
			w.dropped, w.bias = false, w.bias && without != "12: keeping the bias after a drop"
			return next
		},
	}
}

func shrinkMoves(without omission) []move {
	moves := []move{do(func(w *world, _ int) { w.usable = false })}
	if without != "15: claiming" {
		moves = append(append(moves, claimMoves(without)...), do(func(w *world, _ int) { w.claimed = false }))
	}
	return append(moves, do(func(w *world, _ int) {
		w.beginChange()
		w.changing, w.thrown = false, true
	}))
}

// explore visits every world that can be reached, and returns the first fault.
func explore(without omission) (fault string, worlds int) {
	actors := [...][]move{
		viewerMoves(without), viewerMoves(without), writerMoves(without),
		evictorMoves(without), dropMoves(without), shrinkMoves(without),
	}
	start := world{valid: true, mapped: true, usable: true, key: 'A', inMapper: 'A', content: 'A'}
	seen, todo := map[world]bool{start: true}, []world{start}
	for len(todo) > 0 {
		from := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		waiting, moved := false, false
		for me, moves := range actors {
			if int(from.at[me]) == len(moves) {
				continue
			}
			w := from
			by := moves[w.at[me]](&w, me)
			if w.fault != "" {
				return w.fault, len(seen)
			}
			waiting, moved = waiting || by == stay, moved || by != stay
			if w.at[me] = int8(min(int(w.at[me])+by, len(moves))); int(w.at[me]) == len(moves) {
				w.saw[me] = false
			}
			if !seen[w] {
				seen[w], todo = true, append(todo, w)
			}
		}
		if waiting && !moved {
			return "a deadlock", len(seen)
		}
	}
	return "", len(seen)
}

func TestEveryInterleavingIsSafe(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs none of the pool's code, so once is enough")
	}
	fault, worlds := explore("")
	assert.Empty(t, fault)
	t.Logf("%d states", worlds)

	const wrong, changed, released = "a reader got the wrong bytes", "a page changed under its reader", "released memory was used"
	for _, without := range []omission{
		"11: publishing first", "11: checking valid", "11: checking the bias", "11: checking the key",
		"12: biasing under the lock", "12: keeping the bias after a drop",
		"11: checking the lock", "13: waiting", "14: looking", "14: claiming first",
		"15: checking the size", "15: claiming",
	} {
		fault, _ := explore(without)
		assert.Contains(t, []string{wrong, changed, released, "two changed a page at once"}, fault, "without rule %s", without)
	}
}
