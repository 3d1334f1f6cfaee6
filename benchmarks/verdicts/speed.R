# Time one lmerTest or glmer fit with its standard errors.
# Prints a line for each fixed effect: seconds, estimate, se and df.
# Usage: Rscript speed.R DATA.csv FORMULA linear|logistic
suppressPackageStartupMessages(library(lmerTest))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1])
for (name in setdiff(names(rows), "y")) rows[[name]] <- factor(rows[[name]])
formula <- as.formula(arguments[2])
seconds <- system.time(suppressMessages(suppressWarnings({
  fit <- if (arguments[3] == "linear") lmer(formula, rows) else glmer(formula, rows, binomial)
  table <- coef(summary(fit))
})))[["elapsed"]]
df <- if (arguments[3] == "linear") table[, "df"] else Inf
write.table(cbind(seconds, table[, 1:2, drop = FALSE], df), row.names = FALSE, col.names = FALSE)
