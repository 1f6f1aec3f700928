package lab

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/console"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// An output has a command's output flags.
type output struct {
	console.Output
	formats []string
}

// untimedFormats are those that need no timing.
var untimedFormats = slices.DeleteFunc(slices.Clone(report.Formats), func(f string) bool { return f == "benchstat" })

func addOutputFlags(cmd *cobra.Command, formats []string) *output {
	o := &output{formats: formats}
	cmd.Flags().StringVarP(&o.Format, "output", "o", formats[0], "output `format`: "+strings.Join(formats, ", "))
	cmd.Flags().StringVar(&o.Page, "html", "", "also write a self-contained report to this `file`")
	complete(cmd, "output", named(formats...))
	return o
}

// fitHelp makes the help of every command fit the terminal.
func fitHelp(root *cobra.Command) {
	write := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		var help strings.Builder
		stdout := cmd.OutOrStdout()
		cmd.SetOut(&help)
		write(cmd, args)
		cmd.SetOut(stdout)
		console.Help(stdout, help.String())
	})
}

// produce checks the output flags before any time is spent, and then does the work.
func (o *output) produce(cmd *cobra.Command, work console.Work) error {
	if err := checkNoneEmpty(cmd); err != nil {
		return err
	}
	if !slices.Contains(o.formats, o.Format) {
		return errtext.Unknown("output format", o.Format, o.formats)
	}
	if err := console.CheckPage(o.Page, cmd.Flags().Args()); err != nil {
		return err
	}
	o.Stdout, o.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
	if err := o.Produce(cmd.Name(), work); err != nil {
		return failure{err}
	}
	return nil
}
