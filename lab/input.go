package lab

import (
	"fmt"
	"slices"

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

// check reports what is wrong with the flags. --format is easily taken for --output.
func (in *input) check() error {
	err := in.Check()
	if err != nil && in.Columns == "" && slices.Contains(report.Formats, in.Format) {
		return fmt.Errorf("%w. --format is the trace's format; for the output's, use -o %s", err, in.Format)
	}
	return err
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
