"""From a file to a Dataset; the samples; the simulations."""
