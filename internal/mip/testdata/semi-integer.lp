\ optimum 4
Minimize
 off + on
Subject To
 on >= 3.5
 off + on <= 100
Bounds
 2 <= off <= 9
 2 <= on <= 9
Generals
 off on
Semi-continuous
 off on
End
