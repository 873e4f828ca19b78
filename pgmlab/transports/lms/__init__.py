"""What Moodle, Canvas and spreadsheets hand out and take back."""
