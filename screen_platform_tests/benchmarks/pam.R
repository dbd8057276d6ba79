# Rscript pam.R MATRIX N K: seconds for the distances, seconds for PAM on them, and its objective.
arguments <- commandArgs(trailingOnly = TRUE)
cells <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
values <- matrix(cells, nrow = as.integer(arguments[2]), byrow = TRUE)
measuring <- system.time(distances <- dist(values))[["elapsed"]]
searching <- system.time(found <- cluster::pam(distances, as.integer(arguments[3])))[["elapsed"]]
cat(measuring, searching, format(found$objective[["swap"]], digits = 12))
