# @package _global_
# The ATLAS Higgs challenge: simulated H -> tau tau against its backgrounds, binned in the estimated Higgs mass.
defaults:
  - events
  - _self_

data:
  title: ATLAS
  files: ${paths.data}/atlas_higgsml/*.csv*
  features: [
    DER_mass_transverse_met_lep, DER_mass_vis, DER_pt_h, DER_deltaeta_jet_jet, DER_mass_jet_jet, DER_prodeta_jet_jet,
    DER_deltar_tau_lep, DER_pt_tot, DER_sum_pt, DER_pt_ratio_lep_tau, DER_met_phi_centrality, DER_lep_eta_centrality,
    PRI_tau_pt, PRI_tau_eta, PRI_tau_phi, PRI_lep_pt, PRI_lep_eta, PRI_lep_phi, PRI_met, PRI_met_phi, PRI_met_sumet,
    PRI_jet_num, PRI_jet_leading_pt, PRI_jet_leading_eta, PRI_jet_leading_phi, PRI_jet_subleading_pt,
    PRI_jet_subleading_eta, PRI_jet_subleading_phi, PRI_jet_all_pt
  ]
  z: DER_mass_MMC
  bins: [0, 60, 70, 80, 90, 100, 110, 120, 130, 140, 150, 170, 200, 300]
  missing: -999
  label: Label
  signal: s
  # With the challenge's weights, no bin would hold much more than 1% signal.
  weight: null
