\ optimum 0.1171875
\ The twelve characters of a fixed field would lose the difference.
Minimize
 x - y
Subject To
 x >= 123456789012.125
 y <= 123456789012.0078125
End
