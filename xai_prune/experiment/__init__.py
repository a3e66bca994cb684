"""Plans and runs a study."""
