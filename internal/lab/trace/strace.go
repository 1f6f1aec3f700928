package trace

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
)

func matchStrace(line []byte, _ Options) match {
	l := parseStraceLine(line)
	_, _, returned := cutResult(l.rest)
	isCall := l.call != nil && (returned || l.resumed || hasPrefix(l.call, "pread") || bytes.HasSuffix(l.rest, []byte(straceUnfinished)))
	if !isCall && !hasPrefix(l.rest, straceRemark) && !hasPrefix(l.rest, "--- SIG") {
		return match{}
	}
	// Whatever is above is the traced program's own output.
	return match{header: true, parse: parseStrace}
}

// A straceReader follows the calls of several processes.
type straceReader struct {
	in    *input
	files *tracedFiles

	begun  map[uint64][]byte // each process's unfinished call, up to where it broke off
	torn   []byte            // a line into which strace put a remark, up to the remark
	opened map[descriptor]string
}

// A descriptor is an open file of one process. With anyProcess it is the latest
// of that number, which threads share and children inherit.
type descriptor struct {
	pid    uint64
	number string
}

const anyProcess = 1<<64 - 1

func parseStrace(in *input, out *tally) error {
	s := straceReader{in: in, files: newTracedFiles(in, out), begun: map[uint64][]byte{}, opened: map[descriptor]string{}}
	err := in.each(s.readLine)
	// The reads that were held back came before the error. If they complete the prefix
	// of --first, the error does not count.
	err = cmp.Or(s.files.settle(), err)
	out.remark = mixedSizes(s.files.sized)
	if err == nil && !s.files.counted {
		return cmp.Or(out.filter.blame(in), errors.New("this strace trace has no pread64 or preadv that read a file of pages; "+
			"run strace with -f -y -e trace=pread64,preadv, on a program that does not map its files"))
	}
	return err
}

func (s *straceReader) readLine(line []byte) error {
	if s.torn != nil {
		line, s.torn = append(s.torn, line...), nil
	}
	l := parseStraceLine(line)
	switch {
	case l.call == nil && l.isAside():
		return nil
	case l.call == nil:
		// Without -o the program's own output is mixed in.
		s.in.warn("skipped a line that is no system call")
		return nil
	case bytes.HasSuffix(l.rest, []byte("tached")):
		if at := bytes.LastIndex(line, []byte(straceRemark+"Process ")); at > 0 {
			s.torn = bytes.Clone(line[:at])
			return nil
		}
	}
	switch string(l.call) {
	case "pread64", "pread", "preadv", "preadv2":
		if text := s.join(l); text != nil {
			return s.read(l, text)
		}
	case "pwrite64", "pwrite", "pwritev", "pwritev2", "fallocate":
		s.files.out.showsWrites = true
		return s.write(l, s.join(l))
	case "open", "openat", "openat2":
		if path, number, ok := parseOpen(s.join(l)); ok {
			s.opened[descriptor{l.pid, string(number)}] = string(path)
			s.opened[descriptor{anyProcess, string(number)}] = string(path)
		}
	}
	return nil
}

// join returns a call's arguments and result, or nil if it has not both.
func (s *straceReader) join(l straceLine) []byte {
	if start, ok := bytes.CutSuffix(l.rest, []byte(straceUnfinished)); ok {
		s.begun[l.pid] = append(s.begun[l.pid][:0], start...)
		return nil
	}
	if bytes.HasSuffix(l.rest, []byte(straceDetached)) {
		return nil
	}
	if !l.resumed {
		return l.rest
	}
	pid := s.beginner(l.pid)
	start := s.begun[pid]
	if len(start) == 0 {
		s.in.warn("skipped the end of a call whose start is missing")
		return nil
	}
	start = append(start, l.rest...)
	s.begun[pid] = start[:0]
	return start
}

// beginner returns the pid under which a call that pid resumes was begun. On
// standard error strace shows none while it follows only one process.
func (s *straceReader) beginner(pid uint64) uint64 {
	switch {
	case len(s.begun[pid]) > 0:
		return pid
	case pid != 0:
		return 0
	}
	var waiting []uint64
	for other, start := range s.begun {
		if len(start) > 0 {
			waiting = append(waiting, other)
		}
	}
	if len(waiting) == 0 {
		return pid
	}
	return slices.Min(waiting)
}

func (s *straceReader) read(l straceLine, text []byte) error {
	p, err := parseTransfer(l.call, text)
	switch {
	case errors.Is(err, errNoOffset), errors.Is(err, errNoResult):
		s.in.warn("skipped " + err.Error())
		return nil
	case err != nil, p.size == 0:
		return err
	}
	path := s.pathOf(l.pid, p)
	if path == nil {
		s.in.warn("a descriptor has no path, so files that share its number count as one; run strace with -y")
		path = append([]byte("descriptor "), p.descriptor...)
	}
	return s.files.add(fileRead{s.files.named(path), p.offset, p.size, p.buffers, l.pid, s.in.number, Read})
}

// write passes over a call that it cannot read: the page, if it is new, is then a miss.
func (s *straceReader) write(l straceLine, text []byte) error {
	if p, err := parseTransfer(l.call, text); err == nil && p.size > 0 {
		if path := s.pathOf(l.pid, p); path != nil {
			return s.files.addWrite(fileRead{s.files.named(path), p.offset, p.size, p.buffers, l.pid, s.in.number, Create}, p.nonzero)
		}
	}
	return nil
}

// pathOf returns the path of a call's file, or nil if the trace does not tell it.
func (s *straceReader) pathOf(pid uint64, p transfer) []byte {
	if len(p.path) > 0 {
		return p.path
	}
	number := string(p.descriptor)
	if name := cmp.Or(s.opened[descriptor{pid, number}], s.opened[descriptor{anyProcess, number}]); name != "" {
		return []byte(name)
	}
	return nil
}
