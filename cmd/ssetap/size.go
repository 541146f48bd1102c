package main

import "github.com/ssetap/ssetap/internal/units"

// size is a flag that holds a number of bytes.
type size = units.Size
