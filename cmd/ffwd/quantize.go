package main

import "errors"

type quantizeCommand struct{}

func (*quantizeCommand) Run(*console) error { return errors.ErrUnsupported }
