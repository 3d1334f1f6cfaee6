# Simulate an unbalanced table and fit it. Run in this folder: Rscript make.R
# The saved fits are those of lme4 1.1.31 and lmerTest 3.1.3.
suppressPackageStartupMessages(library(lmerTest))
set.seed(1)
n <- 600
rows <- data.frame(
  a = sample(12, n, TRUE, prob = 1:12), b = sample(3, n, TRUE), c = sample(25, n, TRUE),
  x = round(rnorm(n), 2), g = sample(c("p", "q", "r"), n, TRUE)
)
signal <- with(rows, 0.5 * x + (g == "q") + rnorm(12)[a] + rnorm(36)[3 * a - b + 1] + rnorm(25)[c])
rows$y <- round(signal + rnorm(n), 2)
rows$hit <- rbinom(n, 1, plogis(signal))
write.csv(rows, "rows.csv", row.names = FALSE, quote = FALSE)

rows[c("a", "b", "c")] <- lapply(rows[c("a", "b", "c")], factor)
formulas <- c(
  "y ~ x * g + (1|a/b) + (1|c)", "y ~ 0 + g + (1|a) + (1|c) + (1|g:c)",
  "y ~ (1|a:b) + x - 1", "hit ~ x + g + (1|a/b) + (1|c)"
)
fits <- lapply(formulas, function(formula) {
  linear <- startsWith(formula, "y")
  fit <- if (linear) {
    lmer(formula, rows, control = lmerControl("bobyqa"))
  } else {
    glmer(formula, rows, binomial, glmerControl("bobyqa", tolPwrss = 1e-12))
  }
  table <- coef(summary(fit))
  data.frame(
    formula, term = rownames(table), estimate = table[, 1], se = table[, 2],
    df = if (linear) table[, "df"] else Inf, loglik = c(logLik(fit))
  )
})
write.csv(do.call(rbind, fits), "fits.csv", row.names = FALSE)
