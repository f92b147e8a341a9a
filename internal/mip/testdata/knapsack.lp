\ optimum 31.5
Maximize
 gain: 5 a + 4 b + 3 c + 2 n - y + 10
Subject To
 weight: 2 a + 3 b + c + n <= 10.5
 link: y - n >= -6.5
Bounds
 y >= 0.5
Binaries
 a b c
Generals
 n
End
