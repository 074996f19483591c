# @package _global_
# The same with balanced class weights, tuned for AMAE, on the sets whose classes differ in size.
# REDSVM takes no weights. Needs the extra skordinal.
solvers:
  auto_ordinal: {class_weight: balanced}
  svor_adaptive: {class_weight: balanced}
  ordinal_boost: {class_weight: balanced}
  svor_imc: {class_weight: balanced}
  lightgbm: {class_weight: balanced}
  skordinal_logistic_at: {class_weight: balanced}

tuning:
  metric: amae

protocol:
  repeats: 5

tracking:
  experiment: field_balanced

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: era,esl,lev,swd,wine_red,diamonds
      solver: auto_ordinal,svor_adaptive,ordinal_boost,svor_imc,lightgbm,skordinal_redsvm,skordinal_logistic_at
