"""Where training runs: this machine's devices, or the workers of an executor."""
