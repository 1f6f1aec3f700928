package lab

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// explainFlagError suggests the nearest flag for one that does not exist, and
// says what a flag takes when its value cannot be parsed.
func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		if others := commandsWith(cmd.Root(), unknown.GetSpecifiedName()); others != nil {
			return fmt.Errorf("--%s is a flag of another command: %s", unknown.GetSpecifiedName(), strings.Join(others, ", "))
		}
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		return errtext.Unknown("flag", "--"+unknown.GetSpecifiedName(), names)
	}
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		takes := map[string]string{
			"intSlice": "whole numbers, with commas between", "float64Slice": "numbers, with commas between",
			"sizes":   "whole numbers of frames, or amounts such as 512kB, 128MB and 2GB, with commas between",
			"warmup":  "a number of references, or a percentage below 100 such as 10%",
			"version": "a version of PostgreSQL, from 10 to 18",
			"int":     "a whole number", "int64": "a whole number", "uint64": "a whole number, not negative", "bool": "true or false",
		}[bad.GetFlag().Value.Type()]
		if takes != "" {
			return fmt.Errorf("--%s is %q; it takes %s", bad.GetFlag().Name, bad.GetValue(), takes)
		}
	}
	return err
}

func commandsWith(root *cobra.Command, flag string) (names []string) {
	for _, cmd := range root.Commands() {
		if cmd.Flags().Lookup(flag) != nil {
			names = append(names, cmd.Name())
		}
	}
	return names
}

// checkNoneEmpty refuses a flag that was given no value, as an unset variable
// does. Taking the default would answer another question than the one asked.
func checkNoneEmpty(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if value := f.Value.String(); value == "" || value == "[]" {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", f.Name)
		}
	})
	return err
}

// complete offers the items for a flag that takes one or, after commas, several.
func complete(cmd *cobra.Command, flag string, items []report.Item) {
	err := cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completions(typed[:strings.LastIndex(typed, ",")+1], items), cobra.ShellCompDirectiveNoFileComp
	})
	if err != nil {
		panic(err)
	}
}

func completions(prefix string, items []report.Item) (list []string) {
	for _, item := range items {
		list = append(list, cobra.CompletionWithDesc(prefix+item.Name, item.About))
	}
	return list
}

func named(names ...string) []report.Item {
	return itemsOf(names, func(name string) report.Item { return report.Item{Name: name} })
}

func itemsOf[T any](things []T, item func(T) report.Item) (items []report.Item) {
	for _, thing := range things {
		items = append(items, item(thing))
	}
	return items
}

// baseTiming is how replay and sweep time, before their flags. Tests shorten its turn,
// and say whether the machine is busy.
var baseTiming = measure.Options{Turn: 20 * time.Millisecond}

func addSeedFlag(cmd *cobra.Command, seed *uint64) {
	cmd.Flags().Uint64Var(seed, "seed", 1, "`number` that fixes the keys, the hashes and the order of turns")
}

// checkSeed refuses 0, which would give each table a random seed of its own.
func checkSeed(seed uint64) error {
	if seed == 0 {
		return errors.New("--seed is 0; it must be 1 or more")
	}
	return nil
}

func addTimingFlags(cmd *cobra.Command, o *measure.Options) {
	*o = baseTiming
	addSeedFlag(cmd, &o.Seed)
	cmd.Flags().IntVar(&o.Rounds, "rounds", 21, "`number` of interleaved rounds; more give narrower intervals")
}

func checkTiming(o measure.Options) error {
	const maxRounds = 10_000
	return cmp.Or(errtext.InRange("--rounds", o.Rounds, 1, maxRounds), checkSeed(o.Seed))
}
