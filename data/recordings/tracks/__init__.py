"""The formats of tracks: keypoints of animals, or the channels of a sensor."""
