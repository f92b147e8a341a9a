\ optimum 2
Maximize
 x + y
Subject To
 bowl: x + y + [ x ^ 2 + x * y + y ^ 2 ] <= 5
End
