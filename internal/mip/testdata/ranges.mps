* optimum 112
* In fixed format, with spaces in names. The columns end at 2, 7, 1 and 8.
NAME          RANGED ROWS
OBJSENSE
    MAX
ROWS
 N  MY GAIN
 L  ROW 1
 G  ROW 2
 E  ROW 3
 E  ROW 4
COLUMNS
    COL 1     MY GAIN           -1.0   ROW 1              1.0
    COL 2     MY GAIN            1.0   ROW 2              1.0
    COL 3     MY GAIN           -1.0   ROW 3              1.0
    COL 4     MY GAIN            1.0   ROW 4              1.0
RHS
              ROW 1              5.0   ROW 2              4.0
              ROW 3              3.0   ROW 4              6.0
              MY GAIN         -100.0
RANGES
    RNG 1     ROW 1              3.0   ROW 2             -3.0
    RNG 1     ROW 3             -2.0   ROW 4              2.0
BOUNDS
 FR BND 1     COL 1
ENDATA
