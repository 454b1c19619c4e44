package main

import "errors"

type trainCommand struct{}

func (*trainCommand) Run(*console) error { return errors.ErrUnsupported }
