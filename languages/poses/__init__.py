"""Behaviour from tracked keypoints or sensors: readers, features and per-frame programs."""
