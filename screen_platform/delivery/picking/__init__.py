"""From hits to an Echo cherry-pick list, and to the screen that follows them up."""
