package pagefile

import "unsafe"

// bounceBytes bounds a bounce buffer, unless one page is larger.
const bounceBytes = 1 << 20

// A bounceBuffer is aligned memory of the store's own. Pages pass through one if direct
// I/O cannot reach them, or to get a checksum without a change to the caller's bytes.
type bounceBuffer struct{ bytes []byte }

// misalignment is the package's one use of unsafe. The heap's objects do not move.
func (s *Store) misalignment(buffer []byte) int {
	return int(uintptr(unsafe.Pointer(unsafe.SliceData(buffer))) % uintptr(s.alignment))
}

func (s *Store) aligned(pages [][]byte) bool {
	for _, page := range pages {
		if s.misalignment(page) != 0 {
			return false
		}
	}
	return true
}

// inPieces cuts count pages into pieces that fit a bounce buffer. It calls do with the
// index of each piece's first page and with memory of the piece's size, until that fails.
func (s *Store) inPieces(count uint64, do func(index uint64, memory []byte) error) error {
	most := min(count, uint64(max(1, bounceBytes/s.PageSize())))
	b, _ := s.bounces.Get().(*bounceBuffer)
	if length := int(s.offset(most)); b == nil || len(b.bytes) < length {
		memory := make([]byte, length+s.alignment-1)
		b = &bounceBuffer{memory[(s.alignment-s.misalignment(memory))%s.alignment:]}
	}
	defer s.bounces.Put(b)
	for index := uint64(0); index < count; index += most {
		if err := do(index, b.bytes[:s.offset(min(most, count-index))]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) readBounced(first uint64, pages [][]byte) error {
	return s.inPieces(uint64(len(pages)), func(index uint64, memory []byte) error {
		if err := s.readRun(first+index, [][]byte{memory}); err != nil {
			return err
		}
		for i := index; len(memory) > 0; i++ {
			memory = memory[copy(pages[i], memory):]
		}
		return nil
	})
}

func (s *Store) writeBounced(first uint64, pages [][]byte) error {
	return s.inPieces(uint64(len(pages)), func(index uint64, memory []byte) error {
		for i, rest := index, memory; len(rest) > 0; i++ {
			n := copy(rest, pages[i])
			if s.config.Checksums {
				putChecksum(first+i, rest[:n])
			}
			rest = rest[n:]
		}
		_, err := s.file.WriteAt(memory, s.offset(first+index))
		return err
	})
}

func (s *Store) writeZeros(first, count uint64) error {
	return s.inPieces(count, func(index uint64, memory []byte) error {
		clear(memory)
		_, err := s.file.WriteAt(memory, s.offset(first+index))
		return err
	})
}
