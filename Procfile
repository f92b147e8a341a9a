log: bin/miptune serve
tunerd: bin/tunerd
trainerd: bin/trainerd
solverd: bin/solverd
