"""The record of a measurement, its files and their comparison."""
