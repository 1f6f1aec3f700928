package filecache

import "context"

// maxGaps is the most separate spans that one read asks for. Beyond that it is
// better to read the cached pages between them again.
const maxGaps = 16

// A ticket is a reader's use of a flight.
type ticket struct {
	*flight
	own    bool  // the reader started it
	joined int64 // or else the pages that it came for, which are hits if it lands well
}

func (fl *flight) ticket(own bool) ticket {
	fl.users.Add(1)
	return ticket{flight: fl, own: own}
}

// fetch serves the missing pages of r, with all their flights in the air at once.
// With an error it returns how many bytes at the start of r are good.
func (f *File) fetch(ctx context.Context, r request, missing []span) (int, error) {
	if len(missing) > maxGaps {
		missing = []span{{missing[0].from, missing[len(missing)-1].to}}
	}
	if err := f.lockIfOpen(ctx); err != nil {
		return 0, err
	}
	var after errands
	tickets := f.book(make([]ticket, 0, 2), r, missing)
	inSequence := f.follow(r, &after)
	for _, t := range tickets {
		// Rule 6. A window that is read out of sequence is no longer just a scan's.
		if !inSequence || r.end() >= f.grid.start(t.to) {
			f.cache.windows.release(t.flight, &after)
		}
	}
	f.cache.mu.Unlock()
	return f.travel(ctx, r, tickets, after)
}

// lockIfOpen takes the cache's lock, unless no flight may start.
func (f *File) lockIfOpen(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f.cache.mu.Lock()
	if f.closed.Load() {
		f.cache.mu.Unlock()
		return errFileClosed
	}
	return nil
}

// book appends tickets for the missing pages, in order. It makes the flights that
// it cannot join.
func (f *File) book(tickets []ticket, r request, missing []span) []ticket {
	var page int64
	for _, s := range missing {
		for page = max(page, s.from); page < s.to; {
			fl, part := f.flightAt(span{page, s.to})
			switch {
			case fl != nil:
				t := fl.ticket(false)
				t.joined = part.len()
				tickets, page = append(tickets, t), fl.to
			case f.copyPage(r, page): // Rule 4: its flight has settled meanwhile.
				page++
			default:
				f.cache.misses.Add(part.len())
				fl = f.newFlight(part)
				f.list(fl)
				tickets, page = append(tickets, fl.ticket(true)), fl.to
			}
		}
	}
	return tickets
}

// travel starts the reader's own flights, and copies from each flight as it lands.
func (f *File) travel(ctx context.Context, r request, tickets []ticket, after errands) (good int, err error) {
	// A reader that cannot be called away makes one call itself, to save a hand-over.
	var here *flight
	for _, t := range tickets {
		if t.own && here == nil && ctx.Done() == nil {
			here = t.flight
		} else if t.own {
			go t.fly()
		}
	}
	after.run()
	if here != nil {
		here.fly()
	}
	for _, t := range tickets {
		if err == nil {
			part := f.grid.part(r, t.span)
			good, err = int(part.offset-r.offset), f.collect(ctx, part, t)
		} else {
			f.giveUp(t)
		}
		t.leave()
	}
	return good, err
}

// collect waits for the ticket's flight, and serves r, which lies within it.
func (f *File) collect(ctx context.Context, r request, t ticket) error {
	select {
	case <-t.done:
	case <-f.done:
		return errFileClosed
	case <-ctx.Done():
		f.giveUp(t)
		return ctx.Err()
	}
	switch {
	case t.err == nil:
		f.cache.joined.Add(t.joined)
		copy(r.p, (*t.data)[r.offset-f.grid.start(t.from):])
		return nil
	case t.own:
		return t.err
	}
	// Rule 5. This flight is not listed, since another reader's may be by now.
	if err := f.lockIfOpen(ctx); err != nil {
		return err
	}
	again := f.newFlight(f.grid.spanOf(r)).ticket(true)
	f.cache.mu.Unlock()
	f.cache.misses.Add(again.len())
	_, err := f.travel(ctx, r, []ticket{again}, errands{})
	return err
}

// giveUp keeps later readers from joining a flight that may hang, unless it is for
// the reader that started it to judge that.
func (f *File) giveUp(t ticket) {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	if !t.landed && (t.own || t.window) {
		f.cache.windows.release(t.flight, nil)
		f.unlist(t.flight)
	}
}
