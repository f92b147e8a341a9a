// Command tunerd makes the decisions of every running study.
package main

import (
	"github.com/miptune/miptune/services/daemon"
	"github.com/miptune/miptune/services/tuner"
)

func main() {
	d := daemon.Daemon{Name: "tunerd", Purpose: "makes the decisions of every running study", Projections: true}
	d.Main(tuner.Serve)
}
