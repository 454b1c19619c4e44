// Host calls Print in the plugin that its argument names. It does not import
// the library, so the kernels that run are the plugin's own.
package main

import (
	"log"
	"os"
	"plugin"
)

func main() {
	guest, err := plugin.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	symbol, err := guest.Lookup("Print")
	if err != nil {
		log.Fatal(err)
	}
	symbol.(func())()
}
