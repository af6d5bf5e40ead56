package cli

type doctorCommand struct{}
