\ optimum -4.5
Minimize
 off + on - high
Subject To
 on >= 1
 off + on + high <= 100
Bounds
 2 <= off <= 9
 3 <= on <= 9
 2 <= high <= 7.5
Semi-continuous
 off on high
End
