\ optimum 12
Maximize
 x + y - b
Subject To
 c1: b = 0 -> x <= 2
 c2: b = 1 -> y <= 3
Bounds
 x <= 10
 y <= 8
Binaries
 b
End
