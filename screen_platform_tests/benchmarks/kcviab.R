# The viability analysis of KcViab in base R: read, normalise, QC, both Z, B-score, hits.
# Prints the number of down hits and the seconds taken, R's start-up left out.
folder <- commandArgs(trailingOnly = TRUE)[1]
started <- proc.time()[["elapsed"]]
read <- function(name, ...) read.delim(file.path(folder, name), ...)

plates <- read("Platelist.txt")
wells <- do.call(rbind, lapply(seq_len(nrow(plates)), function(i) {
  rows <- read(plates$Filename[i], header = FALSE, col.names = c("id", "well", "value"))
  cbind(rows, layout = plates$Plate[i], replicate = plates$Replicate[i])
}))
roles <- c(A01 = "other", A02 = "other", B01 = "neg", B02 = "pos")
wells$role <- ifelse(wells$well %in% names(roles), roles[wells$well], "sample")
wells$value[wells$layout == 6 & startsWith(wells$well, "A")] <- NA

robust_z <- function(x, reference) {
  (x - median(x[reference], na.rm = TRUE)) / mad(x[reference], na.rm = TRUE)
}

score_plate <- function(plate) {
  negative <- median(plate$value[plate$role == "neg"], na.rm = TRUE)
  positive <- median(plate$value[plate$role == "pos"], na.rm = TRUE)
  plate$fold <- plate$value / negative
  plate$inhibition <- 100 * (negative - plate$value) / (negative - positive)
  plate$z_negative <- robust_z(plate$fold, plate$role == "neg")

  position <- cbind(match(substr(plate$well, 1, 1), LETTERS), as.integer(substr(plate$well, 2, 3)))
  samples <- matrix(NA_real_, 16, 24)
  samples[position] <- ifelse(plate$role == "sample", plate$value, NA)
  fit <- suppressWarnings(
    medpolish(samples, eps = 1e-5, maxiter = 200, na.rm = TRUE, trace.iter = FALSE)
  )
  effect <- function(x) ifelse(is.na(x), 0, x)
  residual <- plate$value - fit$overall - effect(fit$row)[position[, 1]] - effect(fit$col)[position[, 2]]
  plate$b_score <- residual / mad(residual[plate$role == "sample"], na.rm = TRUE)
  plate
}
wells <- do.call(rbind, lapply(split(wells, wells$id), score_plate))

qc <- do.call(rbind, lapply(split(wells, wells$id), function(plate) {
  negative <- plate$value[plate$role == "neg"]
  positive <- plate$value[plate$role == "pos"]
  data.frame(
    cv_negative = 100 * sd(negative) / mean(negative),
    cv_positive = 100 * sd(positive) / mean(positive),
    z_prime = 1 - 3 * (sd(negative) + sd(positive)) / abs(mean(negative) - mean(positive)),
    robust_z_prime = 1 - 3 * (mad(negative) + mad(positive)) / abs(median(negative) - median(positive)),
    ssmd = (mean(positive) - mean(negative)) / sqrt(var(positive) + var(negative)),
    has_failed = median(positive) / median(negative) > 0.5
  )
}))

wells$z_samples <- unsplit(
  lapply(split(wells, wells$replicate), function(group) robust_z(group$fold, group$role == "sample")),
  wells$replicate
)

samples <- wells[wells$role == "sample", ]
means <- aggregate(
  samples[c("fold", "z_samples", "z_negative", "b_score")], samples[c("layout", "well")], mean, na.rm = TRUE
)
genes <- read("GeneIDs_Dm_HFA_1.1.txt", quote = "")
hits <- merge(means, genes, by.x = c("layout", "well"), by.y = c("Plate", "Well"))
cat(sum(hits$z_samples <= -2 & hits$fold <= 0.5, na.rm = TRUE), proc.time()[["elapsed"]] - started, "\n")
