# @package _global_
# The CMS events of all masses, binned in the four leptons' transverse momentum, on which the features hardly depend.
defaults:
  - cms
  - _self_

data:
  title: CMS in pT
  features: [theta_star, Phi, Phi1, theta1, theta2, Z1_mass, Z2_mass]
  z: Higgs_pt
  bins: [0, 5, 10, 15, 20, 30, 40, 60, 80, 120, 1000]
  # With the cross-sections' weights, the fractions only run from 1% to 5%.
  weight: null
