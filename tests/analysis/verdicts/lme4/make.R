# Writes study.csv, a small simulated study, and fits.json, what lme4 makes of parts of it.
# Run in this folder: Rscript make.R
suppressPackageStartupMessages({library(lmerTest); library(jsonlite)})
set.seed(4)
study <- expand.grid(item = 1:24, order = 1:3, set = 1:8, wording = c("a", "b", "c"))
effect <- function(sd, ...) { group <- interaction(...); rnorm(nlevels(group), 0, sd)[group] }
study$y <- with(study, round(
  c(0, 0.5, -0.2)[wording] + effect(0.6, set) + effect(0.4, set, order) + effect(0.9, item) +
    effect(0.5, wording, set) + effect(0.4, wording, set, order) + effect(0.5, wording, item) +
    effect(0.4, wording, set, item) + rnorm(nrow(study)), 2))
study$correct <- as.integer(study$y > 0)
study$kept <- as.integer(runif(nrow(study)) < 0.8)
write.csv(study, "study.csv", row.names = FALSE, quote = FALSE)

# Each filter is valid in R and in pandas.
crossed <- "(1 | set) + (1 | set:order) + (1 | item) + (1 | set:item)"
designs <- list(
  balanced = c("item > 0", crossed),
  holes = c("kept == 1", crossed),
  unequal_orders = c("(order == 1) | (set > 5)", crossed),
  one_order = c("(order == 1) & (kept == 1)", "(1 | set) + (1 | item)"),
  own_items = c("(item > 3 * set - 3) & (item <= 3 * set)", "(1 | set) + (1 | set:order) + (1 | item)"),
  reused_items = c("(item > 2 * set - 2) & (item <= 2 * set + 8)", crossed),
  per_prompt = c("(item == 1) & (kept == 1)", "(1 | set)")
)
factors <- function(rows) { rows[1:3] <- lapply(rows[1:3], factor); rows }
tight <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))
paired <- lapply(designs, function(design) {
  rows <- factors(subset(study, eval(str2lang(design[1]))))
  pairs <- merge(rows[rows$wording == "b", ], rows[rows$wording == "a", ], by = 1:3)
  fit <- lmer(as.formula(paste("y.x - y.y ~ 1 +", design[2])), pairs, control = tight)
  table <- coef(summary(fit))
  list(filter = design[1], estimate = table[1], se = table[2], df = table[3], pairs = nrow(pairs))
})

joint <- paste(
  "~ wording + (1 | set) + (1 | set:order) + (1 | item) +",
  "(1 | wording:set) + (1 | wording:set:order) + (1 | wording:item)"
)
describe <- function(fit) {
  table <- coef(summary(fit))
  variances <- as.data.frame(VarCorr(fit))
  list(
    estimate = table[-1, 1], se = table[-1, 2], loglik = as.numeric(logLik(fit)),
    variances = as.list(setNames(variances$vcov, tolower(variances$grp)))
  )
}
rows <- factors(subset(study, kept == 1))
linear <- lmer(as.formula(paste("y", joint)), rows, control = tight)
logistic <- glmer(
  as.formula(paste("correct", joint)), rows, binomial, glmerControl("bobyqa", tolPwrss = 1e-11)
)
write_json(list(
  software = paste("lme4", packageVersion("lme4"), "lmerTest", packageVersion("lmerTest")),
  paired = paired,
  linear = c(describe(linear), f = anova(linear)$`F value`, df = anova(linear)$DenDF),
  logistic = describe(logistic)
), "fits.json", auto_unbox = TRUE, digits = 8, pretty = TRUE)
