package cli

type replayCommand struct{}
