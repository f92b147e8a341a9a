\ optimum -3
Minimize
 - 3 x - 3 y + [ 2 x ^ 2 + 2 x * y + 2 y ^ 2 ] / 2
Subject To
 x + y <= 10
End
