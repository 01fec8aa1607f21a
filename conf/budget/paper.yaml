# @package _global_
# The paper's schedule. Each data set's config lists it under `schedules.paper`.
budget: paper
