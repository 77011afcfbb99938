"""What a load works out for itself: spelling merges, geoclusters and their names."""
