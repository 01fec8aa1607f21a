# @package _global_
# Searches in CMS's simulated ZZ background, in three ranges of the four leptons' mass.
defaults:
  - override /experiment: search

data:
  title: CMS ZZ
  files: ${paths.data}/cms_h4l/ZZTo*.root
  features: [theta_star, Phi, Phi1, theta1, theta2, Z1_mass, Z2_mass, Higgs_pt, Z1_pt, Z2_pt]
  z: Higgs_mass

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.selection: "'100 < Higgs_mass < 180','Higgs_mass > 200','Higgs_mass > 0'"
      seed: range(3)
