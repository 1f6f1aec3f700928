package disk

import "errors"

// ReadRun is [File.ReadAt] for buffers whose bytes lie end to end in the file.
func (f *File) ReadRun(buffers [][]byte, offset int64) (int64, error) {
	if len(buffers) == 1 {
		n, err := f.ReadAt(buffers[0], offset)
		return int64(n), err
	}
	return f.run(OpRead, buffers, offset)
}

// WriteRun is [File.WriteAt] for buffers whose bytes lie end to end in the file.
func (f *File) WriteRun(buffers [][]byte, offset int64) (int64, error) {
	return f.run(OpWrite, buffers, offset)
}

// run is one call to the hook, and as few to the system as will do.
func (f *File) run(op Op, buffers [][]byte, offset int64) (done int64, err error) {
	length := 0
	for _, b := range buffers {
		length += len(b)
	}
	if err := f.fs.before(Call{Op: op, Path: f.Name(), Offset: offset, Len: length}); err != nil {
		partial, _ := errors.AsType[Partial](err)
		for _, b := range buffers {
			n, _ := f.transfer(op, b[:min(len(b), partial.N-int(done))], offset+done)
			done += int64(n)
		}
		return done, err
	}
	within := 0 // the bytes of buffers[0] that are done
	for len(buffers) > 0 && err == nil {
		var n int
		// A transfer may stop anywhere. The rest of that buffer then goes alone, which
		// leaves the caller's slices as they were.
		if batch := buffers[:min(len(buffers), maxBuffers)]; within > 0 || len(batch) == 1 {
			n, err = f.transfer(op, batch[0][within:], offset+done)
		} else if n, err = f.vectored(op, batch, offset+done); n == 0 && err == nil {
			n, err = f.transfer(op, batch[0], offset+done) // It knows the end of a file from an interruption.
		}
		done += int64(n)
		for within += n; len(buffers) > 0 && within >= len(buffers[0]); buffers = buffers[1:] {
			within -= len(buffers[0])
		}
	}
	return done, err
}

// transfer moves all of p or fails, at the end of the file with io.EOF.
func (f *File) transfer(op Op, p []byte, offset int64) (int, error) {
	if op == OpRead {
		return f.f.ReadAt(p, offset)
	}
	return f.f.WriteAt(p, offset)
}
