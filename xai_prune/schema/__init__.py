"""What a run and a result are. Imports no other layer."""
