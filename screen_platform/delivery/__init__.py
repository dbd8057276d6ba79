"""What leaves the platform: explanations, differences, releases and cherry-pick lists."""
