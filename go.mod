module github.com/miptune/miptune

go 1.26.0
