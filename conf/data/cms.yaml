# @package _global_
# CMS Open Data: simulated H -> ZZ -> 2e2mu against ZZ, binned in the four leptons' mass.
defaults:
  - events
  - _self_

data:
  title: CMS in mass
  signal_files: ${paths.data}/cms_h4l/SMHiggs*.root
  background_files: ${paths.data}/cms_h4l/ZZTo*.root
  features: [theta_star, Phi, Phi1, theta1, theta2, Z1_mass, Z2_mass, Higgs_pt, Z1_pt, Z2_pt]
  z: Higgs_mass
  bins: [100, 105, 110, 115, 120, 125, 130, 135, 140, 145, 150, 155, 160, 165, 170, 175, 180]
  weight: Weight
