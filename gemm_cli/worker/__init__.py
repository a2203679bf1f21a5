"""The process that does all work on the device, since a fault poisons a CUDA context."""
