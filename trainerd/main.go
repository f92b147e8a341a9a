// Command trainerd trains the predictors that studies ask for.
package main

import (
	"github.com/miptune/miptune/services/daemon"
	"github.com/miptune/miptune/services/trainer"
)

func main() {
	d := daemon.Daemon{Name: "trainerd", Purpose: "trains the predictors that studies ask for", Projections: true}
	d.Main(trainer.Serve)
}
