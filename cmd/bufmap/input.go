package main

import (
	"fmt"
	"math/bits"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/trace"
)

// An input is how a command reads its trace.
type input struct {
	trace.Options
	flags *pflag.FlagSet
}

func addInputFlags(cmd *cobra.Command) *input {
	in := &input{flags: pflag.NewFlagSet("trace", pflag.ContinueOnError)}
	in.flags.SortFlags = false
	in.AddFlags(in.flags)
	cmd.Flags().AddFlagSet(in.flags)
	complete(cmd, "format", formatItems())
	return in
}

// unused returns an error if a flag for reading traces was given.
func (in *input) unused() (err error) {
	in.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed {
			err = fmt.Errorf("--%s needs a trace", f.Name)
		}
	})
	return err
}

// oneTrace checks the arguments of a command that takes a trace. An empty one is
// more likely an unset variable than a wish for the built-in trace.
func oneTrace(_ *cobra.Command, args []string) error {
	if len(args) > 1 || len(args) == 1 && args[0] == "" {
		return fmt.Errorf("the arguments are %q; give one trace, or - for standard input, or none", args)
	}
	return nil
}

func source(cmd *cobra.Command, args []string) trace.Source {
	s := trace.Source{Stdin: cmd.InOrStdin()}
	if len(args) > 0 {
		s.Path = args[0]
	}
	return s
}

// describe puts a trace's counts in the report, and its warnings on standard
// error.
func describe(cmd *cobra.Command, r *report.Report, s trace.Summary) {
	for _, warning := range s.Warnings {
		cmd.PrintErrln("bufmap: warning:", warning)
	}
	r.Trace = &report.Trace{Name: s.Name, Format: s.Format, References: s.References, Pages: s.Pages, Relations: s.Relations}
}

// curve returns LRU misses at pool sizes from the given one up to the trace's
// pages, with the given number of sizes in each doubling.
func curve(p *trace.Profile, from, perDoubling int) (points []report.LRU) {
	for frames := from; int64(frames) < p.Pages; frames += max(1, 1<<(bits.Len(uint(frames))-1)/perDoubling) {
		points = append(points, report.LRU{Frames: frames, Misses: p.Misses(frames)})
	}
	return append(points, report.LRU{Frames: int(p.Pages), Misses: p.Misses(int(p.Pages))})
}
