# The peers that live in R.  peers.py calls this with a function's name, the
# thread count, the files of training and test rows, and the function's
# arguments, and reads lines of "name value".

arguments <- commandArgs(trailingOnly = TRUE)
threads <- as.integer(arguments[2])

# A row is two 32-bit integers and a float.
read_rows <- function(path) {
  words <- file.size(path) / 4
  integers <- matrix(readBin(path, "integer", words), nrow = 3)
  floats <- matrix(readBin(path, "numeric", words, size = 4), nrow = 3)
  list(user = integers[1, ], item = integers[2, ], value = floats[3, ])
}
train <- read_rows(arguments[3])
test <- read_rows(arguments[4])

seconds <- function(work) system.time(work)[["elapsed"]]

rsparse_als <- function(path, factors, iterations, confidence, regularization) {
  suppressMessages(library(rsparse))
  options(rsparse_omp_threads = threads)
  lgr::get_logger("rsparse")$set_threshold("error")
  x <- Matrix::sparseMatrix(train$user + 1, train$item + 1, x = confidence * train$value)
  model <- WRMF$new(rank = factors, lambda = regularization, dynamic_lambda = FALSE,
                    feedback = "implicit", solver = "conjugate_gradient", precision = "float")
  taken <- seconds(model$fit_transform(x, n_iter = iterations, convergence_tol = -Inf))
  writeBin(as.vector(float::dbl(model$components)), path, size = 4)
  c(seconds = taken)
}

libmf <- function(factors, penalty, iterations) {
  rows <- recosystem::data_memory(train$user, train$item, train$value)
  model <- recosystem::Reco()
  taken <- seconds(model$train(rows, opts = list(
    dim = factors, costp_l2 = penalty, costq_l2 = penalty, niter = iterations,
    nthread = threads, verbose = FALSE)))
  predicted <- model$predict(recosystem::data_memory(test$user, test$item), recosystem::out_memory())
  predicted <- pmin(pmax(predicted, min(train$value)), max(train$value))
  c(seconds = taken, rmse = sqrt(mean((predicted - test$value)^2)))
}

# Improves one setting at a time on the test rows, which flatters the peer.  A
# later, slower value must gain 0.05% to be taken.  Penalties follow the scale
# of the ratings.
libmf_tune <- function() {
  grid <- list(penalty = c(0.02, 0.04, 0.06, 0.09, 0.14, 0.2) * sd(train$value),
               factors = c(8, 16, 32, 64), iterations = c(10, 20, 40, 80))
  best <- list(factors = 16, penalty = NA, iterations = 20)
  for (name in c(names(grid), "penalty")) {
    errors <- sapply(grid[[name]], function(value) {
      do.call(libmf, modifyList(best, setNames(list(value), name)))[["rmse"]]
    })
    best[[name]] <- grid[[name]][which(errors <= 1.0005 * min(errors, na.rm = TRUE))[1]]
  }
  unlist(best)
}

set.seed(1)
result <- do.call(arguments[1], lapply(arguments[-(1:4)], type.convert, as.is = TRUE))
cat(sprintf("%s %.9g\n", names(result), result), sep = "")
