"""What all GPU backends share: device memory, and the steps before and after their kernel."""
