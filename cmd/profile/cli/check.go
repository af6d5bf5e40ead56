package cli

type checkCommand struct{}
