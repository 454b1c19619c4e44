package main

import (
	"fmt"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
)

// tableFlags settle what a text table leaves open.
type tableFlags struct {
	Columns   []string  `group:"Tables" placeholder:"NAME" help:"Take the inputs from these columns of the header, in this order."`
	Header    *bool     `group:"Tables" negatable:"" help:"Whether the first row names the columns (default: detect)."`
	Delimiter delimiter `group:"Tables" placeholder:"CHAR" help:"One of , ; | tab space (default: detect)."`
	Missing   []string  `group:"Tables" placeholder:"MARK" help:"Take these values as missing, such as ? or -999, besides empty cells and NA."`
	Decimal   *string   `group:"Tables" placeholder:"MARK" enum:"point,comma" help:"The decimal mark, point or comma (default: detect)."`
}

type delimiter byte

func (d *delimiter) UnmarshalText(text []byte) error {
	var ok bool
	*d, ok = map[string]delimiter{",": ',', ";": ';', "|": '|', "tab": '\t', `\t`: '\t', "\t": '\t', "space": ' ', " ": ' '}[string(text)]
	if !ok {
		return fmt.Errorf("%q is not one of , ; | tab space", text)
	}
	return nil
}

func (f tableFlags) options() table.Options {
	opts := table.Options{Columns: f.Columns, Missing: f.Missing, Delimiter: byte(f.Delimiter)}
	if f.Header != nil {
		opts.Header = map[bool]table.Header{true: table.WithHeader, false: table.WithoutHeader}[*f.Header]
	}
	if f.Decimal != nil {
		opts.Decimal = map[string]byte{"point": '.', "comma": ','}[*f.Decimal]
	}
	return opts
}
