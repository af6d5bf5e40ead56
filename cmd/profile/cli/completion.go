package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/spf13/cobra"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

func (*completionCommand) Help() string {
	return `Put one of these lines in the shell's start-up file:

  source <(profile completion bash)     needs the bash-completion package
  source <(profile completion zsh)      after compinit
  profile completion fish | source`
}

func (c *completionCommand) Run(a *app, k *kong.Context) error {
	root := a.mirror(k.Model.Node)
	switch c.Shell {
	case "bash":
		return root.GenBashCompletionV2(a.stdout, true)
	case "zsh":
		return root.GenZshCompletion(a.stdout)
	default:
		return root.GenFishCompletion(a.stdout, true)
	}
}

// asksForCompletions reports whether args come from one of those scripts.
func asksForCompletions(args []string) bool {
	return args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd
}

func (a *app) complete(model *kong.Node, args []string) error {
	root := a.mirror(model)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(io.Discard)
	if err := root.Execute(); err != nil {
		return usageError{err}
	}
	return nil
}

// mirror describes the command line to cobra, whose scripts leave quoting and
// file names to each shell. Cobra runs no command.
func (a *app) mirror(node *kong.Node) *cobra.Command {
	command := &cobra.Command{Use: node.Name, Short: node.Help, Hidden: node.Hidden, Run: func(*cobra.Command, []string) {}}
	command.SetHelpCommand(&cobra.Command{Hidden: true})
	for _, child := range node.Children {
		command.AddCommand(a.mirror(child))
	}
	flags := command.Flags()
	for _, flag := range node.Flags {
		short := strings.Trim(string(flag.Short), "\x00")
		switch {
		case flag.IsBool():
			flags.BoolP(flag.Name, short, false, flag.Help)
			if flag.Tag.Negatable != "" {
				flags.Bool("no-"+flag.Name, false, "The opposite of --"+flag.Name+".")
			}
		case flag.IsCumulative():
			flags.StringArrayP(flag.Name, short, nil, flag.Help)
		default:
			flags.StringP(flag.Name, short, "", flag.Help)
		}
		flags.Lookup(flag.Name).Hidden = flag.Hidden
		// This fails only for a name that is unknown or taken, which kong rules out.
		_ = command.RegisterFlagCompletionFunc(flag.Name, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return a.predict(flag.Value, typed)
		})
	}
	command.ValidArgsFunction = func(_ *cobra.Command, before []string, typed string) ([]string, cobra.ShellCompDirective) {
		for i, arg := range node.Positional {
			if i == len(before) || arg.IsCumulative() {
				return a.predict(arg, typed)
			}
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return command
}

// predict returns the words that could be a flag's or an argument's value.
func (a *app) predict(value *kong.Value, typed string) ([]string, cobra.ShellCompDirective) {
	var words []string
	switch placeholder := value.Tag.PlaceHolder; {
	case value.Enum != "":
		words = value.EnumSlice()
	case value.Name == "workload":
		catalogue := a.catalogue()
		all, _ := catalogue.Select([]string{"*"})
		for _, workload := range all {
			words = append(words, cobra.CompletionWithDesc(workload.Name, workload.Doc))
		}
	case value.Name == "dtype":
		listed := typed[:strings.LastIndex(typed, ",")+1]
		for _, dtype := range tensor.KernelTypes() {
			words = append(words, listed+dtype.String())
		}
	case value.Name == "device":
		words = []string{"auto", "cpu", "cuda"}
	case placeholder == "DIR":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case slices.Contains([]string{"FILE", "PATH", "SPEC"}, placeholder), value.Flag == nil && value.Name != "expr":
		return nil, cobra.ShellCompDirectiveDefault
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) }), cobra.ShellCompDirectiveNoFileComp
}
