* optimum -1042.5
* Each column ends on the bound that its name describes.
NAME bounds
ROWS
 N cost
 N ignored
 G floor
 L roof
 L roof2
 G floor2
 L slack
 E empty
COLUMNS
 lower cost 1 ignored 5
 upper cost -1 slack 1
 fixed cost 1
 free cost 1 floor 1
 minus cost -1 roof 1
 negative cost 1 floor2 1
 idle cost 0
 M1 'MARKER' 'INTORG'
 marked cost -1
 unlimited cost -1 roof2 2
 M2 'MARKER' 'INTEND'
 binary cost -1
 li cost 1
 ui cost -1
RHS
 rhs floor -7 roof 3
 rhs roof2 2001 floor2 -20
 rhs slack 1e30
BOUNDS
 LO b lower 1.5
 UP b upper 2.5
 FX b fixed 2.5
 FR b free
 MI b minus
 UP b negative -2
 PL b unlimited
 BV b binary
 LI b li -4
 UI b ui 8
ENDATA
