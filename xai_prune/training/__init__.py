"""From a problem and a list of runs to trained weights. `backends` says where."""
