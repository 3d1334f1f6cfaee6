# Fit each design's paired differences with lmerTest. Usage: Rscript agreement.R IN.csv OUT.csv
suppressPackageStartupMessages(library(lmerTest))
paths <- commandArgs(trailingOnly = TRUE)
data <- read.csv(paths[1])

# Keep the terms that group the rows in a way of their own.
separable <- function(rows) {
  groups <- with(rows, list(
    set = set, `set:order` = paste(set, order), item = item, `set:item` = paste(set, item)
  ))
  groups <- lapply(groups, function(group) match(group, unique(group)))
  sizes <- sapply(groups, max)
  names(groups)[!duplicated(groups) & sizes > 1 & sizes < nrow(rows)]
}

fit_one <- function(rows) {
  terms <- separable(rows)
  rows[c("set", "order", "item")] <- lapply(rows[c("set", "order", "item")], factor)
  if (!length(terms)) {
    fit <- lm(d ~ 1, rows)
    values <- c(coef(summary(fit))[1, 1:2], nrow(rows) - 1, -2 * logLik(fit, REML = TRUE), 1)
  } else {
    formula <- reformulate(c("1", sprintf("(1 | %s)", terms)), "d")
    fit <- lmer(formula, rows, control = lmerControl("bobyqa", calc.derivs = FALSE))
    values <- c(coef(summary(fit))[1, 1:3], REMLcrit(fit), min(getME(fit, "theta")))
  }
  setNames(c(rows$design[1], values), c("design", "estimate", "se", "df", "criterion", "theta"))
}

results <- suppressMessages(suppressWarnings(lapply(split(data, data$design), fit_one)))
write.csv(do.call(rbind, results), paths[2], row.names = FALSE)
