package key

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cuts checks that two keys of one file have the given pages, and come back whole.
func cuts[K comparable](t *testing.T, scalar bool, a, b K, pageA, pageB uint32) {
	s, err := SplitterOf[K]()
	require.NoError(t, err)
	assert.Equal(t, scalar, s.IsScalar(), "%T", a)
	file, _ := s.Cut(Load(a))
	for k, want := range map[K]uint32{a: pageA, b: pageB} {
		frame := Frame[K]{Key: k}
		f, page := s.Cut(frame.Words())
		assert.Equal(t, file, f, "%#v", k)
		assert.Equal(t, want, page, "%#v", k)
		assert.Equal(t, k, From[K](s.Join(file, page)))
		if n, _ := Scalar(k); scalar {
			assert.Equal(t, k, FromScalar[K](n))
		}
	}
}

func TestThePageIsTheLowBitsOfTheLastNumber(t *testing.T) {
	type (
		wide   struct{ file, page uint64 }
		packed struct {
			file       uint64
			fork, page uint32
		}
		short struct {
			file uint32
			page uint16
		}
		wrapped struct{ page int64 }
		blank   struct {
			page uint64
			_    uint64
		}
		aligned struct {
			_          [0]uint64
			file, page uint32
		}
	)
	cuts[uint8](t, true, 0, 255, 0, 255)
	cuts[int16](t, true, -1, 7, 0xffff, 7)
	cuts[uint32](t, true, 0xab000001, 0xabfffffe, 1, 0xfffffe)
	cuts[int64](t, true, -1, -2, 0xffffff, 0xfffffe)
	cuts(t, true, wrapped{1 << 40}, wrapped{1<<40 + 9}, 0, 9)
	cuts(t, false, wide{3, 1<<40 + 1}, wide{3, 1<<40 + 0x123456}, 1, 0x123456)
	cuts(t, false, packed{3, 4, 5}, packed{3, 4, 0xffffff}, 5, 0xffffff)
	cuts(t, false, short{3, 5}, short{3, 0xffff}, 5, 0xffff)
	cuts(t, false, aligned{file: 3, page: 5}, aligned{file: 3, page: 6}, 5, 6)
	cuts(t, false, blank{page: 5}, blank{page: 5}, 0, 0)
	cuts(t, false, [5]uint32{1, 2, 3, 4, 5}, [5]uint32{1, 2, 3, 4, 6}, 5, 6)
	cuts(t, false, [7]byte{1, 2, 3, 4, 5, 6, 7}, [7]byte{1, 2, 3, 4, 5, 6, 200}, 7, 200)
	cuts(t, false, [4]int64{1, 2, 3, 4}, [4]int64{1, 2, 3, 70000}, 4, 70000)
}
