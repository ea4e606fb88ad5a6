package proxy

import "os"

var passedOn = []os.Signal{os.Interrupt}

// isFromKeyboard is always true, since the console sends Ctrl-C to every process that is attached to it.
func isFromKeyboard(os.Signal) bool { return true }
