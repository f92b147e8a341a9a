\ optimum 11
\ The best neighbours by weight are r and q.
Maximize
 a + 2 b + 3 c + 5 p + 4 q + 4 r + s
Subject To
 a + b + c + p + q + r + s <= 100
Bounds
 a <= 1
 b <= 1
 c <= 1
 p <= 1
 q <= 1
 r <= 1
 s <= 1
SOS
 one: S1:: a:1 b:2 c:3
 two: S2:: p:1 q:4 r:3 s:2
End
