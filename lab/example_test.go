package lab_test

import (
	"github.com/bufmap/bufmap/lab"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

// This is the whole of a program's main, with your table in place of banked. Then:
//
//	go run . sweep --strategy mine,optimistic --param ways=4,8,16 --html mine.html
func Example() {
	lab.Main(lab.Strategy{
		Name:   "mine",
		Params: map[string]float64{"ways": 8},
		Page: func(s lab.Setup[mapping.Tag]) (mapping.Mapper[mapping.Tag], error) {
			return banked.New(banked.Config[mapping.Tag]{Capacity: s.Capacity, Hash: s.Hash, BankSize: int(s.Params["ways"])})
		},
	})
}
