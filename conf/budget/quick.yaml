# @package _global_
# A short schedule for a laptop. Each data set's config lists it under `schedules.quick`.
budget: quick
