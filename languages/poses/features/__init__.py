"""From keypoints or sensor channels to named features."""
