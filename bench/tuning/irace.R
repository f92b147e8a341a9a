# Runs irace on train.csv once for each budget, and prints a line of its best values,
# or an empty line where it refuses the budget as too small.
suppressMessages(library(irace))
arguments <- as.numeric(commandArgs(trailingOnly = TRUE))
runs <- read.csv("train.csv", colClasses = "character")
parameters <- readParameters("parameters.txt")
key <- function(instance, values) do.call(paste, c(list(instance), values[parameters$names], sep = "\t"))
# Times are in hundredths of a default solve, since irace wants whole budgets and bounds.
times <- list2env(split(100 * as.numeric(runs$seconds) / arguments[2], key(runs$instance, runs)))

runner <- function(experiment, scenario) {
  recorded <- times[[key(experiment$instance, as.list(experiment$configuration))]]
  time <- min(recorded[experiment$seed %% length(recorded) + 1], experiment$bound)
  list(cost = time, time = time)
}

for (budget in arguments[-(1:3)]) {
  scenario <- list(
    parameters = parameters, targetRunner = runner, instances = unique(runs$instance), seed = arguments[1] + 1,
    maxTime = 100 * budget, capping = TRUE, boundMax = min(ceiling(max(unlist(as.list(times)))), 1000), logFile = "", quiet = TRUE,
    deterministic = length(times[[key(runs$instance[1], runs[1, ])]]) == 1
  )
  if (arguments[3] == 1) scenario$initConfigurations <- runs[1, parameters$names, drop = FALSE]
  best <- tryCatch(suppressWarnings(irace(scenario)), error = function(e) {
    if (!grepl("budget", conditionMessage(e), ignore.case = TRUE)) stop(e)
  })
  cat(if (!is.null(best)) paste(unlist(best[1, parameters$names]), collapse = "\t"), "\n", sep = "")
}
