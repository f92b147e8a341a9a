\ optimum -3
Minimize
 - x
Subject To
Bounds
 x <= 3.5
Generals
 x
End
