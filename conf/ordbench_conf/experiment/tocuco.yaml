# @package _global_
# TOC-UCO's protocol on its 46 data sets: the 30 published splits, tuned for AMAE on three folds.
# Add solver=NAME. The report shows the eight published methods beside it.
defaults:
  - override /dataset: tocuco
  - override /protocol: published

tuning:
  metric: amae
  folds: 3

tracking:
  experiment: tocuco

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset.id: >-
        dr04_forestfires, dr04_machine, dr05_buoysFlux46026, dr05_buoysFlux46059,
        dr05_census1, dr05_census2, dr06_buoysFlux46069, dr07_calhousing,
        dr08_buoysHeight46026, dr08_buoysHeight46069, dr08_cancerTreatmentResponse,
        dr09_abalone, dr09_bank1, dr09_buoysHeight46059, dr09_computer1, dr09_computer2,
        dr09_housing, dr09_insurance, dr09_soybean, dr10_bank2, dr10_cancerDeathRate,
        dr10_concreteStrength, dr10_realState, dr10_stock, oc03_balanceScale, oc03_mammoexp,
        oc03_newthyroid, oc03_tae, oc04_LESTSensors, oc04_LEVXSensors, oc04_car,
        oc04_childrenAnemia, oc04_gymExerciseTracking, oc04_heartDisease,
        oc04_problematicInternetUsage, oc04_support, oc04_swd, oc05_eucalyptus, oc05_lev,
        oc05_nhanes, oc05_vlbw, oc05_winequalityRed, oc06_esl, oc08_studentPerformance,
        oc09_era, oc10_melbourneAirbnb
