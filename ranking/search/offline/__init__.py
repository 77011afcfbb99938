"""Training: the tensor models and the topics. Only this part of search needs Numba."""
