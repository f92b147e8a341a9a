package worker

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// coreNumbers names the cores by the system's numbers, so that two batch jobs
// with different allocations on one host do not wait for each other.
func coreNumbers() (cores []int) {
	var allowed unix.CPUSet
	known := unix.SchedGetaffinity(0, &allowed) == nil
	for core := 0; len(cores) < runtime.NumCPU() && core < 1024; core++ {
		if !known || allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores
}
